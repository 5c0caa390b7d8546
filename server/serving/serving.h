#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "server/inputs/limits.h"
#include "server/serving/memory_budget.h"
#include "server/serving/served_model.h"
#include "server/serving/shared_cache.h"
#include "server/store/store.h"
#include "server/weights/weights_library.h"

namespace hack {

struct Query {
  std::string file;
  std::string class_name;  // empty for the class that fits best
};

// A bad input's place is taken by what is wrong with it.
template <typename Value>
using OrError = std::variant<Value, Error>;

struct ServingOptions {
  Limits limits;
  Device device;
  int threads = 1;  // that one batch is spread over
  std::uint64_t model_memory = 0;
  std::uint64_t decoding_memory = 0;
};

// Scores new images. Thread-safe.
class Serving {
 public:
  Serving(Store& store, const WeightsLibrary& weights, Metrics& metrics, const ServingOptions& options);

  // Throws Error for an unknown model or one that is larger than the memory for models, and Busy if models
  // that are in use leave it no room.
  std::shared_ptr<const ServedModel> Open(const ResourceName& name);
  void Forget(const ModelRecord& model);
  std::uint64_t LoadedBytes() const { return cache_.Bytes(); }
  MemoryBudget& decoding() { return decoding_; }

  // One answer for each query, in order. Any thread may call `is_wanted`; once that is false, this throws
  // Error.
  std::vector<OrError<ImageRecord>> Score(const ServedModel& model, std::span<const OrError<Query>> queries,
                                          const std::function<bool()>& is_wanted);

 private:
  std::shared_ptr<const Backbone> BackboneFor(const EncoderSpec& encoder);
  void Answer(const ServedModel& model, std::span<const OrError<Query>> queries,
              std::span<OrError<ImageRecord>> answers, const std::function<bool()>& is_wanted);

  Store& store_;
  const WeightsLibrary& weights_;
  Metrics& metrics_;
  ServingOptions options_;
  SharedCache<ServedModel> cache_;
  SharedCache<Backbone> backbones_;
  MemoryBudget decoding_;
};

}  // namespace hack
