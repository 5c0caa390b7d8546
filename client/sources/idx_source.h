#pragma once

#include <optional>

#include "client/sources/source.h"

// IDX is the format of MNIST and its relatives: one file of images, and one of labels beside it.

namespace hack {

bool IsIdx(const std::filesystem::path& file);

// The images file of the wanted split, if the folder holds IDX files.
std::optional<std::filesystem::path> FindIdxImages(const std::filesystem::path& folder,
                                                   const std::string& split);

std::unique_ptr<Source> OpenIdx(const std::filesystem::path& images);

}  // namespace hack
