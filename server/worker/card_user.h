#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "core/gpu/gpu.h"
#include "server/worker/daemon_link.h"
#include "server/worker/rationing.h"
#include "server/worker/self_check.h"

namespace hack {

// Does a worker's tasks on its GPU, as far as that can be relied on and has room. The job's log hears of each
// step back. After a fault it ends the process, and the daemon starts another. Thread-safe.
class CardUser {
 public:
  using Attempt = std::function<TaskOutcome(const Device&, const Stepping&)>;

  // `memory` is for its tensors, or 0 for no limit. At most `threads` call Do() at once.
  CardUser(const Device& device, std::uint64_t memory, int threads);

  // It may call `attempt` several times.
  TaskOutcome Do(DaemonLink& daemon, const worker::v1::TakeTaskResponse& task, const Attempt& attempt);

 private:
  GpuUse UseFor(DaemonLink& daemon, const worker::v1::TakeTaskResponse& task);
  std::shared_ptr<Rationing> RationingFor(DaemonLink& daemon, const worker::v1::TakeTaskResponse& task);
  TaskOutcome DoWithin(Rationing& rationing, DaemonLink& daemon, const std::string& stage, Engine engine,
                       const Attempt& attempt);
  [[noreturn]] void Leave(DaemonLink& daemon, const std::string& stage, GpuUse use,
                          const std::exception& fault);
  std::string Title() const;

  const Device device_;
  const gpu::Card card_;
  const std::uint64_t memory_;
  const int threads_;

  std::mutex mutex_;  // guards all below
  std::future<CheckOutcome> check_;
  std::optional<GpuUse> passed_;
  std::string stage_;  // that rationing_ is for
  std::shared_ptr<Rationing> rationing_;
  std::jthread checker_;
};

}  // namespace hack
