#include "server/executors/cluster_executor.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "proto/wire/text.h"

namespace hack {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kTick(20);
constexpr std::chrono::seconds kLongestPoll(15);  // a scheduler serves everybody's questions in turn
constexpr int kLongWait = 20;                     // times the first poll; past it, users are told why
constexpr int kLastPolls = 4;

// Workers of another version may speak another protocol.
std::string PurposeOf(const Workload& workload) { return workload.stage + " " HACK_VERSION; }

std::string Wire(const std::string& text) { return ToWire(FromWire(text)); }

}  // namespace

Shares ShareOut(const std::vector<Task>& tasks, int workers, int side_by_side) {
  std::vector<std::size_t> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t task) { return tasks[task].weight; });
  Shares shares(static_cast<std::size_t>(workers) * side_by_side);
  std::vector<double> loads(shares.size());  // each worker's first share, then each one's second
  for (const std::size_t task : order) {
    const auto lightest = std::ranges::min_element(loads) - loads.begin();
    loads[lightest] += tasks[task].weight;
    shares[lightest % workers * side_by_side + lightest / workers].push_back(tasks[task].key);
  }
  return shares;
}

void ClusterExecutor::Run(Workload workload, const JobLog& log, const std::stop_token& stop) {
  const absl::Cleanup end_tokens = [this] { board_.Close(); };
  board_.cards().LoseAllCardsTogether();
  board_.Open(workload);
  std::optional<BatchRecord> batch = Adopt(workload, log);
  for (int fruitless = 0;; batch.reset()) {
    CheckNotStopped(stop);
    const std::size_t left = board_.Unfinished().size();
    while (!batch) batch = Submit(workload, log, stop);
    try {
      Follow(workload, *batch, log, stop);
    } catch (const std::exception&) {
      if (!is_draining()) Remove(batch->name);
      throw;
    }
    Remove(batch->name);
    if (board_.IsDone()) return;
    fruitless = board_.Unfinished().size() < left ? 0 : fruitless + 1;
    const std::string cause = fmt::format("{} {} ended with work left, as when somebody cancels it",
                                          cluster_->Title(), batch->name);
    if (fruitless >= kMostDeaths) throw TooManyDeaths(workload.stage, cause);
    log.Write(Severity::kWarning, cause + "; another takes its place");
  }
}

std::optional<BatchRecord> ClusterExecutor::Adopt(const Workload& workload, const JobLog& log) {
  std::optional<BatchRecord> adopted;
  for (const BatchRecord& batch : jobs_.Batches()) {
    if (batch.job_id != workload.job_id) continue;
    if (!batch.token_hash || batch.purpose != PurposeOf(workload) || adopted) {
      Remove(batch.name);
      continue;
    }
    board_.SetShares(*batch.token_hash, batch.shares);
    log.Write(Severity::kNotice, fmt::format("going on with {} {}", cluster_->Title(), batch.name));
    adopted = batch;
  }
  return adopted;
}

std::optional<BatchRecord> ClusterExecutor::Submit(const Workload& workload, const JobLog& log,
                                                   const std::stop_token& stop) {
  const std::vector<Task> tasks = board_.Unfinished();
  const auto count = static_cast<int>(tasks.size());
  const int side_by_side = std::min(workload.side_by_side, count);
  Batch batch{
      .name = fmt::format("hack-{}-{}-{}", workload.job_id, workload.stage, RandomToken().substr(0, 8)),
      .count = std::min(fleet_.most_workers, (count + side_by_side - 1) / side_by_side),
      .token = RandomToken(),
      .certificate = fleet_.certificate,
      .cores = std::min(capacity_.resources.cores, side_by_side * workload.threads),
      .memory = capacity_.resources.memory,
      .has_gpu = workload.runs_networks && capacity_.device().cuda};
  batch.arguments = {"worker", "--daemon=" + fleet_.daemon_address, fmt::format("--shares={}", side_by_side),
                     batch.has_gpu ? "--device=cuda" : "--device=cpu"};
  batch.arguments.insert(batch.arguments.end(), fleet_.worker_flags.begin(), fleet_.worker_flags.end());
  BatchRecord record{batch.name, workload.job_id, PurposeOf(workload), side_by_side,
                     ShareOut(tasks, batch.count, side_by_side)};
  jobs_.SaveBatch(record);
  record.token_hash = Sha256(batch.token);
  board_.SetShares(*record.token_hash, record.shares);
  try {
    cluster_->Submit(batch);  // after any other error, Tidy() removes whatever it made
  } catch (const ClusterBusy& busy) {
    board_.NoteWaiting(Wire(busy.what()));
    Remove(batch.name);
    for (const auto end = Clock::now() + kLongWait * fleet_.first_poll; Clock::now() < end;
         std::this_thread::sleep_for(kTick))
      CheckNotStopped(stop);
    return std::nullopt;
  }
  jobs_.SaveBatch(record);
  log.Write(Severity::kDetail, fmt::format("{}: {} {}; tasks: {}; workers: {}", workload.stage,
                                           cluster_->Title(), batch.name, count, batch.count));
  return record;
}

void ClusterExecutor::Follow(const Workload& workload, const BatchRecord& batch, const JobLog& log,
                             const std::stop_token& stop) {
  const Clock::time_point start = Clock::now();
  Clock::time_point next_poll = start + fleet_.first_poll;
  Clock::time_point last_idle = start;
  bool has_told = false;
  for (; !board_.IsDone(); std::this_thread::sleep_for(kTick)) {
    CheckNotStopped(stop);
    board_.RequireNoFailure();
    if (Clock::now() < next_poll) continue;
    BatchState state = Look(workload, batch, log);
    board_.RequireNoFailure();
    if (board_.IsDone() || state.is_over) return;
    if (!state.failure.empty()) throw Error(ErrorCode::kConflict, Wire(state.failure));

    const Clock::time_point now = Clock::now();
    const auto long_wait = kLongWait * fleet_.first_poll;
    const bool is_heard = board_.HasBeenCalled();
    if (state.running == 0) last_idle = now;
    if (!is_heard && now - last_idle > 3 * long_wait) {
      state.waiting =
          fmt::format("workers run, but none has reached the daemon at {} (hackd --worker-address)",
                      fleet_.daemon_address);
    }
    board_.NoteWaiting(Wire(state.waiting));
    if (!is_heard && !state.waiting.empty() && now - start > long_wait && !std::exchange(has_told, true))
      log.Write(Severity::kNotice, "waiting for workers: " + Wire(state.waiting));
    next_poll = now + std::clamp<Clock::duration>((now - start) / 8, fleet_.first_poll, kLongestPoll);
  }
  // Workers that leave by themselves do not show as cancelled in the cluster's accounts.
  for (int poll = 0; poll < kLastPolls && Look(workload, batch, log).running > 0; ++poll)
    std::this_thread::sleep_for(fleet_.first_poll);
}

// A cluster that does not answer is waited for: its workers go on without it.
BatchState ClusterExecutor::Look(const Workload& workload, const BatchRecord& batch, const JobLog& log) {
  BatchState state;
  try {
    state = cluster_->Poll(batch.name);
    for (const Death& death : state.deaths) {
      const std::size_t first = static_cast<std::size_t>(death.index) * batch.side_by_side;
      if (!board_.HasWork(first, batch.side_by_side)) continue;
      state.is_over = false;
      cluster_->Retry(death);
      if (board_.NoteDeath(first, batch.side_by_side) >= kMostDeaths)
        return {.failure = TooManyDeaths(workload.stage, death.cause).what()};
      log.Write(Severity::kWarning, fmt::format("a worker died ({}); it is queued again", Wire(death.cause)));
    }
  } catch (const std::exception& error) {
    return {.waiting = error.what()};
  }
  return state;
}

// The record stays if this fails, for Tidy() to try again.
void ClusterExecutor::Remove(const std::string& name) {
  try {
    cluster_->Remove(name);
    jobs_.DeleteBatch(name);
  } catch (const std::exception& error) {
    spdlog::warn("cannot remove {} {}: {}", cluster_->Title(), name, Printable(error.what()));
  }
}

void ClusterExecutor::Tidy() {
  for (const BatchRecord& batch : jobs_.Batches()) {
    if (batch.has_job_ended) Remove(batch.name);
  }
}

}  // namespace hack
