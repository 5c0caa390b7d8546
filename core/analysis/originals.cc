#include "core/analysis/originals.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "core/analysis/findings.h"
#include "core/errors/error.h"

namespace hack {
namespace {

constexpr std::array<std::string_view, 3> kCopyKindNames{"exact", "near", "edited"};

// Shorter paths first, by their letters and not their bytes of UTF-8.
std::tuple<std::ptrdiff_t, std::string_view> PathOrder(std::string_view path) {
  return {std::ranges::count_if(path, [](char byte) { return (byte & 0xC0) != 0x80; }), path};
}

}  // namespace

std::string_view NameOf(CopyKind kind) { return kCopyKindNames.at(static_cast<std::size_t>(kind)); }

CopyKind ParseCopyKind(std::string_view name) {
  const auto* const found = std::ranges::find(kCopyKindNames, name);
  if (found == kCopyKindNames.end()) throw Error(ErrorCode::kCorrupt, "a copy is not exact, near or edited");
  return static_cast<CopyKind>(found - kCopyKindNames.begin());
}

void MarkDuplicates(std::span<Copy> group) {
  const auto original = std::ranges::min_element(group, {}, [](const Copy& copy) {
    return std::tuple(!copy.results.suggested_class.empty(), copy.kind, copy.results.norm,
                      PathOrder(copy.path));
  });
  for (Copy& copy : group) {
    if (&copy == &*original) continue;
    copy.results.duplicate_of = original->path;
    copy.results.duplicate_kind = NameOf(
        copy.input_hash == original->input_hash ? CopyKind::kExact : std::max(copy.kind, original->kind));
    Add(copy.results, Finding::kCopy);
  }
}

}  // namespace hack
