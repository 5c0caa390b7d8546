#include "proto/wire/resource_name.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace hack {
namespace {

constexpr std::string_view kProjects = "projects/";

}  // namespace

std::string ResourceName::In(std::string_view collection) const {
  return fmt::format("{}/{}/{}", ProjectName(project), collection, Short());
}

std::string ResourceName::Short() const {
  if (version) return fmt::format("{}@{}", id, *version);
  return alias.empty() ? id : fmt::format("{}@{}", id, alias);
}

bool IsValidName(std::string_view name) {
  return !name.empty() && std::ranges::none_of(name, [](unsigned char letter) {
    return letter == '/' || letter == '@' || letter < 0x20 || letter == 0x7F;
  });
}

bool IsValidAlias(std::string_view alias) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return alias.size() <= 63 && alias.find_first_of(kLetters) == 0 &&
         alias.find_first_not_of(std::string(kLetters) + "0123456789-_.") == std::string_view::npos;
}

std::string ProjectName(std::string_view project) { return fmt::format("{}{}", kProjects, project); }

std::optional<std::string> ParseProjectName(std::string_view name) {
  if (!name.starts_with(kProjects) || !IsValidName(name.substr(kProjects.size()))) return std::nullopt;
  return std::string(name.substr(kProjects.size()));
}

std::optional<ResourceName> ParseResourceName(std::string_view name, std::string_view collection) {
  const std::string infix = fmt::format("/{}/", collection);
  const std::size_t split = name.find('/', kProjects.size());
  const std::optional<std::string> project = ParseProjectName(name.substr(0, split));
  if (!project || split == std::string_view::npos || !name.substr(split).starts_with(infix))
    return std::nullopt;
  const std::string_view last = name.substr(split + infix.size());
  const std::size_t at = last.find('@');
  ResourceName parsed{*project, std::string(last.substr(0, at))};
  if (!IsValidName(parsed.id)) return std::nullopt;
  if (at == std::string_view::npos) return parsed;
  const std::string_view suffix = last.substr(at + 1);
  parsed.version = ParsePositive(suffix);
  if (collection == kModels && IsValidAlias(suffix)) parsed.alias = suffix;
  if (!parsed.version && parsed.alias.empty()) return std::nullopt;
  return parsed;
}

std::optional<std::int64_t> ParsePositive(std::string_view digits) {
  std::int64_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end() || number <= 0)
    return std::nullopt;
  return number;
}

std::string_view ShortName(std::string_view name) { return name.substr(name.rfind('/') + 1); }

}  // namespace hack
