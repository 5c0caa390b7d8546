#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

// What the names in a tree of files mean.

namespace hack {

// What systems and notebooks leave behind. These alone are passed over without a row.
bool IsLitter(std::string_view name);

// Of the names at the top of `source`, the split to use, or nothing if they are not splits. It says on
// standard error which it chose. Throws Failure if `wanted` is not empty and not there.
std::optional<std::string> ChooseSplit(const std::set<std::string>& names, const std::string& wanted,
                                       const std::string& source);

}  // namespace hack
