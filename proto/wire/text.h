#pragma once

#include <string>
#include <string_view>

// A protobuf string must be UTF-8, and a file name need not be. On the wire and in the store, a byte that
// is not UTF-8 is written as U+FFFD and its two hexadecimal digits, and so is each byte of a real U+FFFD.

namespace hack {

std::string ToWire(std::string_view bytes);
std::string FromWire(std::string_view text);

// Wire text for a terminal or a log: control characters, stray bytes and the characters that turn the
// direction of text become escapes, such as \x1b and \u202e.
std::string Printable(std::string_view text);

// JSON that holds wire text, with each stray byte as Python's os.fsdecode has it (\udce9), and with
// the characters that turn the direction of text escaped.
std::string WithSurrogateEscapes(std::string_view json);

}  // namespace hack
