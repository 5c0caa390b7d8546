#pragma once

#include <filesystem>

namespace hack {

// HACK_HOME, or else hack/ in the XDG data folder: where a daemon keeps its data unless told otherwise.
std::filesystem::path DefaultDataFolder();

// Makes the folder, for its owner alone, unless it is there.
void CreatePrivateFolder(const std::filesystem::path& folder);

}  // namespace hack
