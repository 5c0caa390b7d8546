#include "server/worker/departure.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace hack {
namespace {

// A signal handler can reach nothing but globals.
std::atomic<bool> wanted = false;
std::atomic<int> delays = 0;

void OnSignal(int /*signal*/) {
  wanted = true;
  if (delays == 0) _exit(0);
}

}  // namespace

void HandleDeparture() { std::signal(SIGTERM, OnSignal); }

DelayedDeparture::DelayedDeparture() { ++delays; }

DelayedDeparture::~DelayedDeparture() {
  if (--delays == 0 && wanted) _exit(0);
}

bool DelayedDeparture::Wanted() { return wanted; }

}  // namespace hack
