#pragma once

#include <string>
#include <vector>

#include "server/daemon.h"

namespace CLI {
class App;
}  // namespace CLI

namespace hack {

void AddDaemonFlags(CLI::App& app, DaemonOptions& options);

// The arguments, behind a flag for each HACKD_ variable that they do not overrule. CLI11's own variables rank
// below the file, and it ignores one with a bad value.
std::vector<std::string> WithEnvironment(const CLI::App& app, const std::vector<std::string>& arguments);

}  // namespace hack
