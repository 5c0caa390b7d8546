#include "proto/wire/text.h"

#include <fmt/format.h>
#include <utf8_validity.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace hack {
namespace {

constexpr std::string_view kMark = "\xEF\xBF\xBD";

// Replaces each byte that is not UTF-8 with `escape(byte)`, and passes the runs between through `keep`.
std::string EscapeStrays(std::string_view bytes, const auto& keep, const auto& escape) {
  std::string text;
  while (true) {
    const std::size_t valid = utf8_range::SpanStructurallyValid(bytes);
    text += keep(bytes.substr(0, valid));
    if (valid == bytes.size()) return text;
    text += escape(static_cast<std::uint8_t>(bytes[valid]));
    bytes.remove_prefix(valid + 1);
  }
}

std::string Marked(std::uint8_t byte) { return fmt::format("{}{:02x}", kMark, byte); }

std::string WithMarksEscaped(std::string_view valid) {
  std::string text;
  for (std::size_t at = 0; (at = valid.find(kMark)) != std::string_view::npos;
       valid.remove_prefix(at + kMark.size())) {
    text += valid.substr(0, at);
    for (const char byte : kMark) text += Marked(byte);
  }
  return text.append(valid);
}

std::string Hexadecimal(std::uint8_t byte) { return fmt::format("\\x{:02x}", byte); }

// The length of a character at the start of `text` that turns the direction of what follows, or ends a line;
// or 0. These are U+061C, U+200E, U+200F, U+2028 to U+202E, and U+2066 to U+2069.
std::size_t TurningLength(std::string_view text) {
  if (text.starts_with("\xD8\x9C")) return 2;
  if (text.size() < 3 || text[0] != '\xE2') return 0;
  const int last = static_cast<std::uint8_t>(text[2]);
  if (text[1] == '\x80') return last == 0x8E || last == 0x8F || (last >= 0xA8 && last <= 0xAE) ? 3 : 0;
  return text[1] == '\x81' && last >= 0xA6 && last <= 0xA9 ? 3 : 0;
}

// As JSON and many languages write it.
std::string TurningEscaped(std::string_view character) {
  if (character.size() == 2) return "\\u061c";
  return fmt::format("\\u{:04x}", 0x2000 | (character[1] & 0x3F) << 6 | (character[2] & 0x3F));
}

std::string WithTurnsEscaped(std::string_view valid) {
  std::string text;
  while (!valid.empty()) {
    const std::size_t length = TurningLength(valid);
    length > 0 ? text.append(TurningEscaped(valid.substr(0, length))) : text += valid.front();
    valid.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::string WithControlsEscaped(std::string_view valid) {
  std::string text;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<std::uint8_t>(valid[i]);
    if (byte == 0xC2 && static_cast<std::uint8_t>(valid[i + 1]) < 0xA0) {  // U+0080 to U+009F
      text += Hexadecimal(valid[++i]);
    } else if (byte < 0x20 || byte == 0x7F) {
      text += Hexadecimal(byte);
    } else {
      text += valid[i];
    }
  }
  return WithTurnsEscaped(text);
}

}  // namespace

std::string ToWire(std::string_view bytes) { return EscapeStrays(bytes, WithMarksEscaped, Marked); }

std::string FromWire(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; (at = text.find(kMark)) != std::string_view::npos;) {
    const std::string_view digits = text.substr(at + kMark.size(), 2);
    std::uint8_t byte = 0;
    const bool escaped =
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end() && byte >= 0x80;
    bytes += text.substr(0, escaped ? at : at + kMark.size());
    if (escaped) bytes += static_cast<char>(byte);
    text.remove_prefix(at + kMark.size() + (escaped ? 2 : 0));
  }
  return bytes.append(text);
}

std::string Printable(std::string_view text) {
  return EscapeStrays(FromWire(text), WithControlsEscaped, Hexadecimal);
}

std::string WithSurrogateEscapes(std::string_view json) {
  return EscapeStrays(FromWire(json), WithTurnsEscaped,
                      [](std::uint8_t byte) { return fmt::format("\\udc{:02x}", byte); });
}

}  // namespace hack
