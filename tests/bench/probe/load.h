#pragma once

// What the loads over gRPC and over HTTP share, so that their figures can be compared.

#include <chrono>
#include <string>
#include <vector>

namespace hack {

// Their bytes.
std::vector<std::string> FilesIn(const std::string& folder);

// The calls that end within a fixed time, after a warm-up that begins when this is made.
class CallTimes {
 public:
  // For a call that has just ended. Returns false once the time is over.
  bool Add(std::chrono::steady_clock::time_point started);
  // The calls a second, and the median and 99th percentile of their seconds.
  void Print();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::vector<double> seconds_;
};

}  // namespace hack
