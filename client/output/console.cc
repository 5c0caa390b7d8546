#include "client/output/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include "proto/wire/text.h"

namespace hack {
namespace {

void Write(std::string_view label, std::string_view text) {
  const std::string_view clear_bar = isatty(STDERR_FILENO) != 0 ? "\r\x1B[K" : "";
  fmt::print(stderr, "{}{}{}\n", clear_bar, label, Printable(text));
}

}  // namespace

void Note(std::string_view text) { Write("", text); }
void Warn(std::string_view text) { Write("warning: ", text); }
void ReportError(std::string_view text) { Write("error: ", text); }

std::string Counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", fmt::group_digits(count), count == 1 ? one : many);
}

}  // namespace hack
