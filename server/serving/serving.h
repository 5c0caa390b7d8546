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

namespace hack {

struct Query {
  std::string file;
  std::string class_name;  // empty for the class that fits best
};

// A bad input's place is taken by what is wrong with it.
template <typename Value>
using OrError = std::variant<Value, Error>;

// Scores new images. Thread-safe.
class Serving {
 public:
  // Half of `memory` is for loaded models, and half for decoding.
  Serving(ModelStore& models, const Limits& limits, const Device& device, std::uint64_t memory);

  // Throws Error for an unknown model.
  std::shared_ptr<const ServedModel> Open(const ResourceName& name);
  void Forget(const ModelRecord& model) { cache_.Forget(model.id); }

  // One answer for each query, in order.
  std::vector<OrError<ImageRecord>> Score(const ServedModel& model, std::span<const OrError<Query>> queries);

 private:
  ModelStore& models_;
  const Limits& limits_;
  Device device_;
  SharedCache<ServedModel> cache_;
  MemoryBudget decoding_;
};

}  // namespace hack
