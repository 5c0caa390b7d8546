#pragma once

#include <string>
#include <vector>

#include "server/store/model_store.h"

namespace hack {

// A few of the most typical pictures of a class, to set beside `image`. None is that image or a copy of it,
// and no two are copies of each other. In an unlabelled model they are of the image's kind.
std::vector<ImageRecord> PrototypesFor(ModelStore& models, const ModelRecord& model, const ImageRecord& image,
                                       const std::string& class_name);

}  // namespace hack
