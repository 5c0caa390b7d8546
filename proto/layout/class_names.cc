#include "proto/layout/class_names.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>
#include <unicode/normalizer2.h>

#include <algorithm>
#include <array>
#include <map>

namespace hack {
namespace {

std::string Normalised(std::string_view text, const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  std::string normal;
  icu::StringByteSink sink(&normal);
  const icu::Normalizer2* const normaliser = form(status);
  if (normaliser != nullptr) normaliser->normalizeUTF8(0, text, sink, nullptr, status);
  return U_SUCCESS(status) != 0 ? normal : std::string(text);
}

std::string LookalikeKey(std::string_view name) {
  std::string key(absl::StripAsciiWhitespace(Normalised(name, icu::Normalizer2::getNFKCCasefoldInstance)));
  for (const std::string_view stop : {".", "。"}) {
    if (key.ends_with(stop)) key.resize(key.size() - stop.size());
  }
  return key;
}

}  // namespace

std::string Composed(std::string_view text) { return Normalised(text, icu::Normalizer2::getNFCInstance); }

std::string ClassKey(std::string_view label) {
  const std::size_t point = label.find_first_not_of("0123456789", label.starts_with('-') ? 1 : 0);
  const bool is_whole = point > 0 && point < label.size() - 1 && label[point] == '.' &&
                        label.find_first_not_of('0', point + 1) == std::string_view::npos;
  return Composed(is_whole ? label.substr(0, point) : label);
}

bool IsMissingLabel(std::string_view label) {
  constexpr std::array<std::string_view, 10> kSpellings{"",    "nan", "NaN",  "NAN",  "NA",
                                                        "N/A", "n/a", "#N/A", "<NA>", "NULL"};
  return std::ranges::count(kSpellings, label) > 0;
}

std::vector<std::string> WarnOfLookalikes(const std::vector<std::string>& classes) {
  constexpr std::size_t kMostWarnings = 10;
  std::map<std::string, std::vector<std::string_view>> alike;
  for (const std::string& name : classes) alike[LookalikeKey(name)].push_back(name);
  std::erase_if(alike, [](const auto& group) { return group.second.size() < 2; });
  std::vector<std::string> warnings;
  for (const auto& [key, names] : alike) {
    if (warnings.size() == kMostWarnings) {
      warnings.push_back(
          fmt::format("{} more sets of classes have names as alike", alike.size() - kMostWarnings));
      break;
    }
    warnings.push_back(
        fmt::format("the classes '{}' differ only in letter case, width or a full stop; they stay apart",
                    fmt::join(names, "' and '")));
  }
  return warnings;
}

}  // namespace hack
