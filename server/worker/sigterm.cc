#include "server/worker/sigterm.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "server/worker/contract.h"

namespace hack {
namespace {

// A signal handler can reach nothing but globals.
std::atomic<bool> requested = false;
std::atomic<int> delays = 0;

void OnSignal(int /*signal*/) {
  requested = true;
  if (delays == 0) _exit(kWorkerWasToldToLeave);
}

}  // namespace

void HandleSigterm() { std::signal(SIGTERM, OnSignal); }

DeferredExit::DeferredExit() { ++delays; }

DeferredExit::~DeferredExit() {
  if (--delays == 0 && requested) _exit(kWorkerWasToldToLeave);
}

bool DeferredExit::IsRequested() { return requested; }

}  // namespace hack
