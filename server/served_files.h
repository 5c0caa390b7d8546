#pragma once

#include "server/daemon.h"
#include "server/operations/backend.h"

namespace hack {

// The model files of a daemon that only scores.
class ServedFiles {
 public:
  // Loading each shows now, and not at the first call, whether it fits and its backbone can be had.
  ServedFiles(const Backend& backend, const DaemonOptions& options);
};

}  // namespace hack
