#pragma once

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
  int threads = 1;           // that one batch is spread over
  std::uint64_t memory = 0;  // half for loaded models, and half for decoding
};

// Scores new images. Thread-safe.
class Serving {
 public:
  Serving(Store& store, const WeightsLibrary& weights, const ServingOptions& options);

  // Throws Error for an unknown model.
  std::shared_ptr<const ServedModel> Open(const ResourceName& name);
  void Forget(const ModelRecord& model) { cache_.Forget(model.id); }

  // One answer for each query, in order.
  std::vector<OrError<ImageRecord>> Score(const ServedModel& model, std::span<const OrError<Query>> queries);

 private:
  std::shared_ptr<const Backbone> BackboneFor(const EncoderSpec& encoder);
  void Answer(const ServedModel& model, std::span<const OrError<Query>> queries,
              std::span<OrError<ImageRecord>> answers);

  Store& store_;
  const WeightsLibrary& weights_;
  ServingOptions options_;
  SharedCache<ServedModel> cache_;
  SharedCache<Backbone> backbones_;
  MemoryBudget decoding_;
};

}  // namespace hack
