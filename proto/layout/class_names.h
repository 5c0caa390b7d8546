#pragma once

#include <string>
#include <string_view>
#include <vector>

// When two labels name one class. Text that is not UTF-8 is compared as it is.

namespace hack {

// Unicode's normal form C.
std::string Composed(std::string_view text);

// The same for labels that differ only in Unicode form, or as 1 and 1.0 do.
std::string ClassKey(std::string_view label);

// Whether it is how pandas, R or a spreadsheet writes a missing value, such as "nan" or "NA".
bool IsMissingLabel(std::string_view label);

// A warning for each set of classes that differ only in letter case, width or a closing full stop.
std::vector<std::string> WarnOfLookalikes(const std::vector<std::string>& classes);

}  // namespace hack
