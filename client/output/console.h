#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Lines for a person, on standard error. They take wire text, and let none of it act on the terminal.

namespace hack {

void Note(std::string_view text);
void Warn(std::string_view text);
void ReportError(std::string_view text);

// The columns of the terminal that standard output is, or SIZE_MAX if it is none.
std::size_t OutputWidth();

// A word as a shell needs it, in a command that the user may copy.
std::string ShellWord(const std::string& word);

// "1 image", "2,000 images"
std::string Counted(std::int64_t count, std::string_view one, std::string_view many);

}  // namespace hack
