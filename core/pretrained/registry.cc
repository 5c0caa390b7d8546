#include "core/pretrained/registry.h"

#include "backbone_list.h"

namespace hack {

// Each backbone's source defines Entry() in a namespace of its own.
#define HACK_DECLARE_ENTRY(stem, name) \
  namespace stem {                     \
  BackboneEntry Entry();               \
  }
HACK_FOR_EACH_BACKBONE(HACK_DECLARE_ENTRY)
#undef HACK_DECLARE_ENTRY

std::span<const BackboneEntry> RegisteredBackbones() {
#define HACK_ENTRY(stem, name) stem::Entry(),
  // Never destroyed, since other threads may still use a backbone while the process exits.
  static const auto* const entries = new std::array{HACK_FOR_EACH_BACKBONE(HACK_ENTRY)};
#undef HACK_ENTRY
  return *entries;
}

}  // namespace hack
