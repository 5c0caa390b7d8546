#pragma once

#include <functional>
#include <optional>

#include "client/commands/commands.h"

namespace hack {

struct Invocation {
  GlobalFlags flags;
  std::function<void(const Context&)> command;  // empty for `health`, which needs no token
};

// Returns nothing if it has printed help or the version. Throws WrongUsage.
std::optional<Invocation> ParseCommandLine(int argc, char** argv);

}  // namespace hack
