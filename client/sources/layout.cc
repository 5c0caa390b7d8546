#include "client/sources/layout.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "client/failure.h"
#include "client/output/console.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

// The usual name of a split that goes by several.
std::string Role(const std::string& name) {
  std::string lower = absl::AsciiStrToLower(name);
  if (lower == "training") return "train";
  if (lower == "t10k" || lower == "testing") return "test";
  if (lower == "valid" || lower == "validation") return "val";
  return lower;
}

}  // namespace

bool IsLitter(std::string_view name) {
  return name == ".DS_Store" || name.starts_with("._") || name == "__MACOSX" ||
         name == ".ipynb_checkpoints" || absl::EqualsIgnoreCase(name, "Thumbs.db");
}

std::optional<std::string> ChooseSplit(const std::set<std::string>& names, const std::string& wanted,
                                       const std::string& source) {
  const auto find = [&](const std::string& name) {
    return names.contains(name) ? names.find(name) : std::ranges::find(names, Role(name), Role);
  };
  if (!wanted.empty()) {
    if (find(wanted) != names.end()) return *find(wanted);
    throw Failure(
        ToWire(fmt::format("'{}' has no split '{}'; it holds: {}", source, wanted, fmt::join(names, ", "))));
  }
  if (find("train") == names.end() || (find("test") == names.end() && find("val") == names.end()))
    return std::nullopt;
  Note(ToWire(fmt::format("using the split '{}' of '{}'; --split picks another", *find("train"), source)));
  return *find("train");
}

}  // namespace hack
