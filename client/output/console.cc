#include "client/output/console.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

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

std::size_t OutputWidth() {
  winsize terminal{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0 && terminal.ws_col > 0 ? terminal.ws_col : SIZE_MAX;
}

std::string ShellWord(const std::string& word) {
  const bool is_plain = !word.empty() && std::ranges::all_of(word, [](char letter) {
    return absl::ascii_isalnum(letter) || std::string_view("_./:@=+-").find(letter) != std::string_view::npos;
  });
  return is_plain ? word : "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

std::string Counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", fmt::group_digits(count), count == 1 ? one : many);
}

}  // namespace hack
