#pragma once

#include <functional>
#include <string_view>

#include "server/store/model_store.h"

namespace hack {

// Gives `sink` the model's features as a .npy file, a few megabytes at a time: a row of float32 for each row
// of the ranking. Pixels are scaled to [0, 1]. Throws Error, having written nothing, for a model that keeps
// none.
void WriteEmbeddings(ModelStore& models, const ModelRecord& model,
                     const std::function<void(std::string_view)>& sink);

}  // namespace hack
