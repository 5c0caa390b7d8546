#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "client/commands/commands.h"
#include "client/connection/connection.h"
#include "hack/v1/model_service.pb.h"

// A ranking's paths are relative to their source, and no daemon says where that was. These find it again.

namespace hack {

// Notes where a data set came from, in the private daemon's folder. For any other daemon it does nothing.
void RememberSource(const Connection& daemon, const std::string& dataset, const SubmitFlags& flags);
// What was noted for the model's data set, or the empty path.
std::filesystem::path RememberedSource(const Connection& daemon, const v1::Model& model);

// The folder on this machine that a source's paths would start from, such as the one that holds a manifest.
std::filesystem::path FolderOfPaths(const std::filesystem::path& source);

// The first of the folders in which most of a sample of the paths lead to files.
std::optional<std::filesystem::path> FolderWithFiles(std::span<const std::filesystem::path> folders,
                                                     std::span<const std::string> paths);

}  // namespace hack
