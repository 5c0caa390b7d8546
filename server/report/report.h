#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "server/store/model_store.h"

// A model's ranking, to look at. Both need only the model, and hold one class in memory at a time. An unknown
// class throws Error.

namespace hack {

struct HtmlOptions {
  std::string class_name;  // all if empty
  std::int64_t max_bytes = 24'000'000;
  std::function<void()> check = [] {};  // is called now and then, and may throw to end the work
};

// One page that opens offline. It passes `max_bytes` only if the rows of the classes' ends alone do.
void WriteHtmlReport(ModelStore& models, const ModelRecord& model, const HtmlOptions& options,
                     const std::function<void(std::string_view)>& sink);

// One class's mosaic, as a PNG file `side` pixels square. A model with one class needs no `class_name`.
std::string DrawDisk(ModelStore& models, const ModelRecord& model, std::string class_name, int side);

}  // namespace hack
