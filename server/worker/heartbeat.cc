#include "server/worker/heartbeat.h"

#include <atomic>
#include <condition_variable>
#include <ctime>
#include <mutex>

namespace hack {
namespace {

// Of CPU time in a second. It is more than idle threads take.
constexpr std::clock_t kLeastWork = CLOCKS_PER_SEC / 100;

std::atomic<int> excuses = 0;

void KeepBeating(const std::stop_token& stop, DaemonLink& link) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleep;
  for (std::clock_t last = 0; !stop.stop_requested();) {
    if (excuses > 0 || std::clock() - last >= kLeastWork) link.Beat();
    last = std::clock();
    sleep.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
  }
}

}  // namespace

Heartbeat::Heartbeat(std::unique_ptr<DaemonLink> link)
    : thread_([link = std::move(link)](const std::stop_token& stop) { KeepBeating(stop, *link); }) {}

Excuse::Excuse() { ++excuses; }

Excuse::~Excuse() { --excuses; }

Excuse::Lapse::Lapse() { --excuses; }

Excuse::Lapse::~Lapse() { ++excuses; }

}  // namespace hack
