#pragma once

#include <memory>

#include "server/daemon.h"
#include "server/operations/backend.h"

namespace hack {

// The model files of a daemon that only scores. While this lives, a thread takes up each file that changes.
// A file's old model serves until its new one has loaded, and goes on serving if that fails.
class ServedFiles {
 public:
  // Loading each shows now, and not at the first call, whether it fits and its backbone can be had.
  ServedFiles(const Backend& backend, const DaemonOptions& options);
  ~ServedFiles();

 private:
  class Watch;

  std::unique_ptr<Watch> watch_;  // null with no files
};

}  // namespace hack
