#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "server/inputs/limits.h"
#include "server/serving/decoding_room.h"
#include "server/serving/scoring_device.h"
#include "server/serving/served_model.h"
#include "server/serving/shared_cache.h"
#include "server/store/store.h"
#include "server/weights/weights_library.h"

namespace hack {

struct Query {
  std::string file;
  std::string class_name;          // empty for the class that fits best
  bool is_training_image = false;  // which is judged again for its heat map, and is left out of the metrics
};

// A bad input's place is taken by what is wrong with it.
template <typename Value>
using OrError = std::variant<Value, Error>;

struct ServingOptions {
  Limits limits;
  Device device;
  int threads = 1;  // that one batch is spread over
  std::uint64_t model_memory = 0;
  DecodingOptions decoding;
  std::uint64_t gpu_memory = 0;
};

// Scores new images. A call that meets trouble on the GPU is answered from the CPU. Thread-safe.
class Serving {
 public:
  Serving(Store& store, const WeightsLibrary& weights, Metrics& metrics, const ServingOptions& options);

  // Throws Error for an unknown model or one that is larger than the memory for models, and Busy if models
  // that are in use leave it no room.
  std::shared_ptr<const ServedModel> Open(const ResourceName& name);
  // Loads a model that is about to take the place of another, and throws as Open() does. The other stays
  // loaded, past the budget if need be, since calls still come for it.
  void WarmUp(const ModelRecord& model, const std::optional<ModelRecord>& replaced);
  // Whether anybody still has what Open() gave.
  bool IsInUse(const ModelRecord& model) const;
  void Forget(const ModelRecord& model);
  std::uint64_t LoadedBytes() const { return cache_.Bytes(); }
  std::string GpuFault() const { return device_.fault(); }  // empty for none
  DecodingRoom& decoding() { return decoding_; }

  // One answer for each query, in order. Any thread may call `is_wanted`; once that is false, this throws
  // Error.
  std::vector<OrError<ImageRecord>> Score(const ServedModel& model, std::span<const OrError<Query>> queries,
                                          const std::function<bool()>& is_wanted);

  // Decodes a file's tiles when they are asked for. The arguments must outlast it.
  std::function<Tiles()> TilesLater(std::string_view file, const ImageHeader& header,
                                    const EncoderSpec& encoder);

  // As ServedModel::Embed().
  Features Embed(const ServedModel& model, const Features& inputs);

 private:
  struct Pending;
  struct Share;

  std::shared_ptr<const Backbone> BackboneFor(const EncoderSpec& encoder, const Device& device);
  std::shared_ptr<const ServedModel> LoadWhereItWorks(const ModelRecord& record, bool may_pass_budget);
  std::shared_ptr<const ServedModel> Load(const ModelRecord& record, const Device& device,
                                          bool may_pass_budget);
  // Calls `work` with the model, or with its twin on the CPU.
  void WhereItWorks(const ServedModel& model, const std::function<void(const ServedModel&)>& work);
  Share Read(const ServedModel& model, std::span<const OrError<Query>> queries, std::size_t begin,
             std::size_t end, std::span<OrError<ImageRecord>> answers,
             const std::function<bool()>& is_wanted);
  void Answer(const ServedModel& model, std::span<const OrError<Query>> queries,
              std::span<OrError<ImageRecord>> answers, const std::function<bool()>& is_wanted);

  Store& store_;
  const WeightsLibrary& weights_;
  Metrics& metrics_;
  ServingOptions options_;
  ScoringDevice device_;
  SharedCache<ServedModel> cache_;
  SharedCache<Backbone> backbones_;
  DecodingRoom decoding_;
};

}  // namespace hack
