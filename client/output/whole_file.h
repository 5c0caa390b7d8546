#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace hack {

// Creates the folder if need be, and throws Failure unless files can be written in it.
void PrepareFolder(const std::filesystem::path& folder);

// The file takes its name only once `fill` has written all of it. If that throws, nothing has changed.
void WriteWholeFile(const std::filesystem::path& path, const std::function<void(std::ostream&)>& fill);

}  // namespace hack
