#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "tests/scratch.h"

namespace hack {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;  // 128 + N for signal N
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A child process, which is killed when this is destroyed or the test program dies.
class Process {
 public:
  // `environment` holds NAME=VALUE. HACK_SERVER is not inherited.
  explicit Process(const Words& command, const Words& environment = {});
  ~Process();

  Outcome Wait();
  bool Running();
  std::string out() const { return ReadFile(output_ / "out"); }
  std::string err() const { return ReadFile(output_ / "err"); }
  pid_t pid() const { return pid_; }
  std::vector<pid_t> Children() const;

 private:
  Scratch output_;
  pid_t pid_;
  std::optional<int> status_;
};

// Throws if `condition` does not come true within five minutes.
void WaitUntil(const std::string& what, const std::function<bool()>& condition);

// Also true of a process that only waits to be reaped.
bool HasEnded(pid_t pid);

}  // namespace hack
