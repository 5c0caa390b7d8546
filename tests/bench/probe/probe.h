#pragma once

// The parts of the speed benchmarks that must be native. Each prints numbers, for tests/bench/ to read.

#include <chrono>
#include <string>

namespace hack {

inline double SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Prints the median seconds of five packings, and then the particles.
void TimePacking(int count);

// Reads a row for each image: its point, its starting norm and its particle. Prints the seconds, and then the
// particles as reassigned.
void TimeReassignment(float loyalty);

// Prints the multiply-adds a second that one x86 core can do at most, in float32 and then in bytes.
void TimePeak();

// Each client has a connection, and makes one Score call at a time with the files in `folder`. Prints the
// calls a second, and the median and 99th percentile of their seconds.
void TimeCalls(const std::string& address, const std::string& model, const std::string& folder, int clients);

// The same over HTTP, with each file as the body of a POST to `url`.
void TimePosts(const std::string& url, const std::string& folder, int clients);

}  // namespace hack
