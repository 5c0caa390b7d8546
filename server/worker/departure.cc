#include "server/worker/departure.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "server/worker/contract.h"

namespace hack {
namespace {

// A signal handler can reach nothing but globals.
std::atomic<bool> wanted = false;
std::atomic<int> delays = 0;

void OnSignal(int /*signal*/) {
  wanted = true;
  if (delays == 0) _exit(kWorkerWasToldToLeave);
}

}  // namespace

void HandleDeparture() { std::signal(SIGTERM, OnSignal); }

DelayedDeparture::DelayedDeparture() { ++delays; }

DelayedDeparture::~DelayedDeparture() {
  if (--delays == 0 && wanted) _exit(kWorkerWasToldToLeave);
}

bool DelayedDeparture::Wanted() { return wanted; }

}  // namespace hack
