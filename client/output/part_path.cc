#include "client/output/part_path.h"

#include <fmt/format.h>
#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

namespace hack {
namespace {

// A signal's handler may not walk a folder, so it wakes a thread that does.
struct Sweeper {
  sem_t woken{};
  std::atomic<int> signal = 0;
  std::array<struct sigaction, NSIG> earlier{};
  std::mutex mutex;  // guards the one below; once a signal has come, it is never unlocked
  std::set<std::filesystem::path> parts;
};

Sweeper& sweeper = *new Sweeper();  // its thread outlives main()

constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP};

// Under another name, a folder is out of reach of the thread that is still adding to it.
void RemoveWhole(const std::filesystem::path& path) {
  const std::filesystem::path aside = path.string() + "~";
  std::error_code error;
  std::filesystem::rename(path, aside, error);
  std::filesystem::remove_all(error ? path : aside, error);
}

void SweepAndEnd() {
  while (sem_wait(&sweeper.woken) != 0) continue;
  sweeper.mutex.lock();
  std::ranges::for_each(sweeper.parts, RemoveWhole);
  sigaction(sweeper.signal, &sweeper.earlier.at(sweeper.signal), nullptr);
  std::raise(sweeper.signal);
}

void WakeSweeper(int number) {
  sweeper.signal = number;
  sem_post(&sweeper.woken);
}

}  // namespace

PartPath::PartPath(const std::filesystem::path& target)
    : path_(fmt::format("{}.{}.part", target.string(), getpid())) {
  static std::once_flag started;
  std::call_once(started, [] {
    sem_init(&sweeper.woken, 0, 0);
    std::thread(SweepAndEnd).detach();
  });
  const std::scoped_lock lock(sweeper.mutex);
  sweeper.parts.insert(path_);
  if (sweeper.parts.size() > 1) return;
  struct sigaction action{};
  action.sa_handler = WakeSweeper;
  action.sa_flags = SA_RESTART;
  for (const int number : kEndingSignals) {
    sigaction(number, nullptr, &sweeper.earlier.at(number));
    if (sweeper.earlier.at(number).sa_handler != SIG_IGN)
      sigaction(number, &action, nullptr);  // as under nohup
  }
}

PartPath::~PartPath() {
  {
    const std::scoped_lock lock(sweeper.mutex);
    RemoveWhole(path_);
    sweeper.parts.erase(path_);
    for (const int number : kEndingSignals) {
      if (sweeper.parts.empty()) sigaction(number, &sweeper.earlier.at(number), nullptr);
    }
  }
  while (sweeper.signal != 0) pause();
}

}  // namespace hack
