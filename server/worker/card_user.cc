#include "server/worker/card_user.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "server/worker/contract.h"
#include "server/worker/heartbeat.h"

namespace hack {

CardUser::CardUser(const Device& device, std::uint64_t memory, int threads)
    : device_(device), card_(gpu::Describe(device.index)), memory_(memory), threads_(threads) {}

std::string CardUser::Title() const { return fmt::format("the GPU {} ({})", device_.Name(), card_.name); }

// A worker that stays for the whole job starts the check at once, so that it is over when training begins.
GpuUse CardUser::UseFor(DaemonLink& daemon, const worker::v1::TakeTaskResponse& task) {
  const CardStanding standing = daemon.ReviewCard(card_.id);
  if (!standing.needs_check || !(task.trains() || task.stay())) return standing.use;
  const std::scoped_lock lock(mutex_);
  if (!checker_.joinable()) {
    std::packaged_task<CheckOutcome(std::stop_token)> check(
        std::bind_front(CheckCard, device_, standing.use));
    check_ = check.get_future();
    checker_ = std::jthread(std::move(check));
  }
  const bool must_wait = task.trains() || (card_.is_exclusive && task.runs_networks());
  if (must_wait && check_.valid()) {
    const Excuse excuse;
    const CheckOutcome outcome = check_.get();
    passed_ = outcome.use;
    CardNews news;
    if (outcome.is_inconclusive) {
      news.warning =
          fmt::format("HACK's kernels could not be checked on {}: {}. This job trains without them", Title(),
                      outcome.fault);
    } else {
      news.passed = outcome.use;
      if (!outcome.fault.empty()) {
        news.warning = fmt::format(
            "{} failed its check: {}. Training goes on more slowly, without {}. Please report "
            "the output of `hackd check`",
            Title(), outcome.fault, outcome.use == GpuUse::kPlain ? "HACK's kernels" : "CUDA graphs");
      }
    }
    daemon.ReviewCard(card_.id, news);
  }
  return std::max(standing.use, passed_.value_or(standing.use));
}

std::shared_ptr<Rationing> CardUser::RationingFor(DaemonLink& daemon,
                                                  const worker::v1::TakeTaskResponse& task) {
  const std::scoped_lock lock(mutex_);
  if (stage_ == task.stage()) return rationing_;
  if (stage_.empty() && memory_ > 0) gpu::LimitMemory(device_.index, memory_);
  const std::uint64_t room = std::min(gpu::ReclaimMemory(device_.index), memory_ > 0 ? memory_ : UINT64_MAX);
  const auto at_once = static_cast<int>(
      std::clamp<std::uint64_t>(room / std::max<std::uint64_t>(task.gpu_bytes(), 1), 1, threads_));
  if (at_once < threads_) {
    daemon.ReviewCard(card_.id, {.detail = fmt::format("{}: {} has {} MiB to spare, enough for {} at a time",
                                                       task.stage(), Title(), room >> 20, at_once)});
  }
  stage_ = task.stage();
  return rationing_ = std::make_shared<Rationing>(at_once);
}

TaskOutcome CardUser::DoWithin(Rationing& rationing, DaemonLink& daemon, const std::string& stage,
                               Engine engine, const Attempt& attempt) {
  while (true) {
    Rationing::Turn turn(rationing);
    if (turn.is_on_cpu()) return attempt({}, {});
    std::string warning;
    try {
      return attempt(device_, {engine, turn.parts()});
    } catch (const std::exception& error) {
      const GpuTrouble trouble = GpuTroubleIn(error);
      if (trouble == GpuTrouble::kNone || trouble == GpuTrouble::kFault) throw;
      if (trouble == GpuTrouble::kNoRoom) {
        if (const std::string way = turn.RanOut(); !way.empty())
          warning = fmt::format("ran out of memory in the {} stage, which goes on {}", stage, way);
      } else if (turn.GiveUp()) {
        warning = fmt::format("cannot do the {} stage ({}), which goes on on the CPU", stage, CauseOf(error));
      }
    }
    if (!warning.empty()) daemon.ReviewCard(card_.id, {.warning = Title() + " " + warning});
    gpu::ReclaimMemory(device_.index);
  }
}

TaskOutcome CardUser::Do(DaemonLink& daemon, const worker::v1::TakeTaskResponse& task,
                         const Attempt& attempt) {
  const GpuUse use = UseFor(daemon, task);
  if (use == GpuUse::kNone || !task.runs_networks()) return attempt({}, {});
  try {
    return DoWithin(*RationingFor(daemon, task), daemon, task.stage(), EngineFor(use), attempt);
  } catch (const std::exception& error) {
    if (GpuTroubleIn(error) == GpuTrouble::kNone) throw;
    Leave(daemon, task.stage(), use, error);
  }
}

// Every thread meets the same fault. The first one reports it, and keeps the lock until the end.
void CardUser::Leave(DaemonLink& daemon, const std::string& stage, GpuUse use, const std::exception& fault) {
  const std::scoped_lock lock(mutex_);
  daemon.ReviewCard(
      card_.id,
      {.warning = fmt::format("{} failed in the {} stage: {}. A new worker goes on {}", Title(), stage,
                              CauseOf(fault), use < GpuUse::kPlain ? "without HACK's kernels" : "on the CPU"),
       .faulted = use});
  _exit(kWorkerHadGpuFault);
}

}  // namespace hack
