#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Lines for a person, on standard error. They take wire text, and let none of it act on the terminal.

namespace hack {

void Note(std::string_view text);
void Warn(std::string_view text);
void ReportError(std::string_view text);

// "1 image", "2,000 images"
std::string Counted(std::int64_t count, std::string_view one, std::string_view many);

}  // namespace hack
