#pragma once

#include <functional>
#include <string>

#include "hack/v1/images.pb.h"
#include "server/operations/backend.h"

namespace hack {

// Gives `visit` each box of an input in order, with a file of that part of the image or why there is none.
void CutBoxes(const Backend& backend, const Call& call, const v1::Input& input,
              const std::function<void(const v1::Box& box, OrError<std::string> file)>& visit);

}  // namespace hack
