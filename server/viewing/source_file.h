#pragma once

#include <string>

#include "server/inputs/import_roots.h"
#include "server/store/store.h"

namespace hack {

// The very bytes that a row of the ranking was made from: out of the project's packs, or from where they lie
// under `roots`. Throws Error with the reason why they cannot be had, which names no path.
std::string ReadSourceFile(Store& store, const ModelRecord& model, const ImageRecord& image,
                           const ImportRoots& roots, const Limits& limits);

}  // namespace hack
