#pragma once

#include <nlohmann/json.hpp>

#include "core/pretrained/registry.h"

namespace hack {

// Gives `entry` the network and the sizes that a publisher's config.json describes. `used` receives the
// settings that mattered, defaults included, which describe the same network. Throws Error, naming what HACK
// cannot build.
BackboneEntry Configured(BackboneEntry entry, const nlohmann::json& config, nlohmann::json& used);

}  // namespace hack
