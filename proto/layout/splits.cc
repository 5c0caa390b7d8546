#include "proto/layout/splits.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <span>

#include "proto/layout/words.h"

namespace hack {
namespace {

// Beside splits of several words there is little else, such as "seg_pred". Beside classes there are many
// more.
constexpr std::size_t kMostBystanders = 2;

using Family = std::multimap<SplitRole, std::string>;  // splits whose names differ only in their role

bool HasSeveralRoles(const Family& family) {
  return !family.empty() && family.begin()->first != family.rbegin()->first;
}

// Empty if the names are not splits.
Family FamilyAmong(const std::set<std::string>& names, bool bare_only) {
  Family bare;
  std::map<std::string, Family> by_rest;
  for (const std::string& name : names) {
    const SplitName parsed = ParseSplitName(name);
    if (parsed.is_bare) bare.emplace(parsed.role, name);
    if (parsed.role != SplitRole::kNone) by_rest[parsed.rest].emplace(parsed.role, name);
  }
  if (HasSeveralRoles(bare) && bare.contains(SplitRole::kTrain)) return bare;
  for (const auto& [rest, family] : by_rest) {
    const std::size_t bystanders = family.contains(SplitRole::kTrain) ? kMostBystanders : 0;
    if (!bare_only && HasSeveralRoles(family) && names.size() - family.size() <= bystanders) return family;
  }
  return {};
}

// Of several years' splits, the last by name is the newest.
std::optional<std::string> WithRole(const Family& family, SplitRole role) {
  const auto [first, end] = family.equal_range(role);
  if (first == end) return std::nullopt;
  return ParseSplitName(first->second).is_bare ? first->second : std::prev(end)->second;
}

}  // namespace

NoSuchSplit::NoSuchSplit(const std::string& wanted, const std::set<std::string>& names)
    : std::runtime_error(fmt::format("has no split '{}'{}{}", wanted,
                                     names.empty() ? "" : "; it holds: ", fmt::join(names, ", "))) {}

std::optional<SplitChoice> ChooseSplit(const std::set<std::string>& names, const std::string& wanted,
                                       bool bare_only) {
  Family family = FamilyAmong(names, bare_only);
  std::optional<std::string> chosen;
  if (wanted.empty()) {
    if (!family.empty()) chosen = WithRole(family, family.begin()->first);
  } else if (names.contains(wanted)) {
    chosen = wanted;
  } else if (const SplitName asked = ParseSplitName(wanted); asked.is_bare) {
    for (const std::string& name : names) {
      const SplitName parsed = ParseSplitName(name);
      if (parsed.is_bare || (!bare_only && (parsed.rest.empty() || names.size() == 1)))
        family.emplace(parsed.role, name);
    }
    chosen = WithRole(family, asked.role);
  }
  if (!chosen) return std::nullopt;
  SplitChoice choice{.chosen = *chosen, .is_asked_for = !wanted.empty()};
  for (const std::string& name : names) {
    if (name == *chosen) continue;
    choice.left_out.push_back(name);
    const SplitName parsed = ParseSplitName(name);
    if (parsed.role != SplitRole::kNone && (parsed.is_bare || parsed.rest == ParseSplitName(*chosen).rest))
      choice.other_splits.push_back(name);
  }
  return choice;
}

std::string SplitInWords(const std::optional<SplitChoice>& choice, std::string_view source) {
  if (!choice) return fmt::format("'{}' has no splits", source);
  if (choice->left_out.empty()) return fmt::format("using the split '{}' of '{}'", choice->chosen, source);
  return fmt::format("using the split '{}' of '{}', and leaving out {}{}", choice->chosen, source,
                     SomeOf(choice->left_out), choice->is_asked_for ? "" : " (--split picks another)");
}

std::string SomeOf(const std::vector<std::string>& names) {
  constexpr std::size_t kMostNamed = 4;
  if (names.size() <= kMostNamed) return fmt::format("'{}'", fmt::join(names, "', '"));
  return fmt::format("'{}' and {} more", fmt::join(std::span(names).first(kMostNamed - 1), "', '"),
                     names.size() - kMostNamed + 1);
}

}  // namespace hack
