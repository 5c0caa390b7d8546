#pragma once

#include <filesystem>
#include <functional>

namespace hack {

// Reads paths from a file descriptor, one a line, until it ends. Calls `caught_up` before each wait for more,
// so that no whole line goes unanswered meanwhile.
void ReadPaths(int descriptor, const std::function<void(const std::filesystem::path&)>& visit,
               const std::function<void()>& caught_up);

}  // namespace hack
