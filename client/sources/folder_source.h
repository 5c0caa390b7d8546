#pragma once

#include "client/sources/source.h"

namespace hack {

// A folder of images or of class folders, to any depth. The first level of folders gives the classes.
std::unique_ptr<Source> OpenFolder(const std::filesystem::path& folder, const SourceOptions& options);

}  // namespace hack
