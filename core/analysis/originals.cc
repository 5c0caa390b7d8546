#include "core/analysis/originals.h"

#include <algorithm>
#include <string_view>
#include <tuple>

namespace hack {
namespace {

// Shorter paths first, by their letters and not their bytes of UTF-8.
std::tuple<std::ptrdiff_t, std::string_view> PathOrder(std::string_view path) {
  return {std::ranges::count_if(path, [](char byte) { return (byte & 0xC0) != 0x80; }), path};
}

}  // namespace

void MarkDuplicates(std::span<Copy> group) {
  const auto original = std::ranges::min_element(group, {}, [](const Copy& copy) {
    return std::tuple(!copy.results.suggested_class.empty(), !copy.is_leader, copy.results.norm,
                      PathOrder(copy.path));
  });
  for (Copy& copy : group) {
    if (&copy == &*original) continue;
    copy.results.duplicate_of = original->path;
    copy.results.duplicate_kind = copy.input_hash == original->input_hash ? "exact" : "near";
  }
}

}  // namespace hack
