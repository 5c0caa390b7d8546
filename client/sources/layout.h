#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// What the names in a tree of files mean.

namespace hack {

// What systems and notebooks leave behind. These alone are passed over without a row.
bool IsLitter(std::string_view name);

// Of the names at the top of `source`, the split to use, or nothing if they are not splits. It says on
// standard error which it chose. Throws BrokenSource if `wanted` is not empty and not there.
std::optional<std::string> ChooseSplit(const std::set<std::string>& names, const std::string& wanted,
                                       const std::filesystem::path& source);

// Of the same names, the other splits for training, validation or testing.
std::vector<std::string> SplitsBeside(const std::set<std::string>& names, const std::string& chosen);

// The first folder of `path` below `start`, which is empty or ends in a slash. Empty if there is none.
std::string_view ClassOf(std::string_view path, std::string_view start);

// For a folder that is read as one data set in a publisher's format, such as "IDX files": names what else
// it holds, which is left out.
void WarnOfOtherFiles(const std::filesystem::path& folder, std::string_view format,
                      bool (*belongs)(std::string_view name));

}  // namespace hack
