#include "client/sources/layout.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "client/output/console.h"
#include "client/sources/source.h"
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
                                       const std::filesystem::path& source) {
  const auto find = [&](const std::string& name) {
    return names.contains(name) ? names.find(name) : std::ranges::find(names, Role(name), Role);
  };
  if (!wanted.empty()) {
    if (find(wanted) != names.end()) return *find(wanted);
    throw BrokenSource(source,
                       fmt::format("has no split '{}'; it holds: {}", wanted, fmt::join(names, ", ")));
  }
  if (find("train") == names.end() || (find("test") == names.end() && find("val") == names.end()))
    return std::nullopt;
  std::set<std::string> others = names;
  others.erase(*find("train"));
  Note(ToWire(fmt::format("using the split '{}' of '{}', and leaving out '{}'; --split picks another",
                          *find("train"), source.string(), fmt::join(others, "', '"))));
  return *find("train");
}

std::vector<std::string> SplitsBeside(const std::set<std::string>& names, const std::string& chosen) {
  std::vector<std::string> others;
  std::ranges::copy_if(names, std::back_inserter(others), [&](const std::string& name) {
    const std::string role = Role(name);
    return name != chosen && (role == "train" || role == "val" || role == "test");
  });
  return others;
}

std::string_view ClassOf(std::string_view path, std::string_view start) {
  const std::size_t slash = path.starts_with(start) ? path.find('/', start.size()) : std::string_view::npos;
  return slash == std::string_view::npos ? "" : path.substr(start.size(), slash - start.size());
}

void WarnOfOtherFiles(const std::filesystem::path& folder, std::string_view format,
                      bool (*belongs)(std::string_view name)) {
  std::set<std::string> others;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!belongs(name) && !IsLitter(name)) others.insert(name);
  }
  if (others.empty()) return;
  Warn(ToWire(fmt::format("'{}' is read as {}, which leaves out {} in it, such as '{}'", folder.string(),
                          format, Counted(std::ssize(others), "other entry", "other entries"),
                          *others.begin())));
}

}  // namespace hack
