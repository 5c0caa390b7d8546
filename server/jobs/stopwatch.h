#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

namespace hack {

// For a loop that looks several times a second. Time in which it could not look, as while the daemon was
// stopped, is left out, and so is held against nobody.
class Stopwatch {
 public:
  // The seconds since the last call.
  double Lap() {
    const Clock::time_point now = Clock::now();
    return std::min(1.0, std::chrono::duration<double>(now - std::exchange(last_, now)).count());
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point last_ = Clock::now();
};

// How long a worker has made no call.
class Silence {
 public:
  // Takes the count of its calls, and the seconds that it has run for since the last look.
  double After(std::uint64_t calls, double seconds) {
    return seconds_ = std::exchange(calls_, calls) == calls ? seconds_ + seconds : 0;
  }

 private:
  std::uint64_t calls_ = 0;
  double seconds_ = 0;
};

}  // namespace hack
