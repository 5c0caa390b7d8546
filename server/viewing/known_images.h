#pragma once

#include <functional>

#include "core/selection/coverage.h"
#include "server/store/model_store.h"

namespace hack {

// Up to some thousands of the model's sound training images, at even steps through each class, with their
// rows folded. A model that keeps no features gives none. `check` is called now and then, and may throw.
KnownImages KnownImagesOf(ModelStore& models, const ModelRecord& model, const std::function<void()>& check);

}  // namespace hack
