#pragma once

namespace hack {

// How many connections each of the daemon's servers may hold. Together they leave enough file descriptors for
// the store and the workers.
struct ConnectionLimits {
  int grpc = 0;
  int http = 0;
  int workers = 0;
  int probes = 0;
  bool are_scarce = false;  // so idle ones are closed soon
};

// Raises the process's soft limit on open files to its hard one, and divides that.
ConnectionLimits ClaimDescriptors();

}  // namespace hack
