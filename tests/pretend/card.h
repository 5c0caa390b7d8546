#pragma once

// The pretend cards as a test sees them. It names a folder in HACK_PRETEND_GPU, which may hold:
//
//   setup.json  the members of Setup, read when a process starts
//   fault       one line, read all the time: see IsPlanted()
//   events      where every process appends lines of "KIND PID CARD DETAIL"
//
// With no folder there are two sound cards.

#include <cstdint>
#include <string>

namespace hack::pretend {

inline constexpr int kMostCards = 8;

struct Setup {
  int cards = 2;
  std::int64_t memory = std::int64_t{16} << 30;  // for each process
  std::int64_t unseen_use = 0;                   // of that, what seems free and is not
  bool has_bfloat16 = true;
  bool is_exclusive = false;
};

const Setup& TheSetup();

void Record(const std::string& kind, int card, const std::string& detail = "");

// The faults are "card N", in anything done on that card; "kernel N", in HACK's kernel for a batch of N
// members; "gradient", a wrong one from that kernel; "capture", in capturing a graph; "abort", of any process
// that trains or checks; and "overflow", of half precision.
bool IsPlanted(const std::string& fault);

// Throws as LibTorch does. All later use of that card by this process throws too.
[[noreturn]] void Break(int card, const std::string& cause);

// Comes before any use of a card. The first call makes this process's context on it.
void Touch(int card);

}  // namespace hack::pretend
