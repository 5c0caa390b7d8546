#include "server/executors/cluster_executor.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <thread>

#include "proto/wire/text.h"
#include "server/worker/child_process.h"

namespace hack {
namespace {

constexpr std::chrono::milliseconds kTick(20);
constexpr std::chrono::seconds kLongestPoll(15);  // a scheduler serves everybody's questions in turn
constexpr int kLongWait = 20;                     // times the first poll; past it, users are told why
// Workers that leave by themselves do not show as cancelled in the cluster's accounts.
constexpr int kLastPolls = 4;

// Workers of another version may speak another protocol.
std::string PurposeOf(const Workload& workload) { return workload.stage + " " HACK_VERSION; }

std::string Wire(const std::string& text) { return ToWire(FromWire(text)); }

int WorkersFor(std::size_t tasks, const Workload& workload) {
  return static_cast<int>((tasks + workload.side_by_side - 1) / workload.side_by_side);
}

// The record stays if this fails, for TidyBatches() to try again.
void RemoveBatch(const Fleet& fleet, const std::string& name) {
  try {
    fleet.cluster.Remove(name);
    fleet.jobs.DeleteBatch(name);
  } catch (const std::exception& error) {
    spdlog::warn("cannot remove {} {}: {}", fleet.cluster.Title(), name, Printable(error.what()));
  }
}

std::string Unreached(const Fleet& fleet) {
  return fmt::format("reached the daemon at {} (hackd --worker-address)", fleet.daemon_address);
}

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

void TidyBatches(const Fleet& fleet) {
  for (const BatchRecord& batch : fleet.jobs.Batches()) {
    if (batch.has_job_ended) RemoveBatch(fleet, batch.name);
  }
}

void ClusterExecutor::Run(Workload workload, const JobLog& log, const std::stop_token& stop) {
  StageRun stage{workload, log};
  const absl::Cleanup end_workers = [&] {
    board_.Close();
    if (is_draining()) return;
    for (const Followed& batch : stage.batches) RemoveBatch(fleet_, batch.name);
  };
  board_.Open(workload);
  Adopt(stage);
  for (Stopwatch stopwatch; !board_.IsDone() || !stage.batches.empty(); std::this_thread::sleep_for(kTick)) {
    CheckNotStopped(stop);
    board_.RequireNoFailure();
    const double seconds = stopwatch.Lap();
    for (auto batch = stage.batches.begin(); batch != stage.batches.end();) {
      Listen(stage, *batch, seconds);
      if (!Poll(stage, *batch)) {
        ++batch;
        continue;
      }
      board_.RemoveBatch(batch->key);
      RemoveBatch(fleet_, batch->name);
      batch = stage.batches.erase(batch);
    }
    board_.RequireNoFailure();
    if (!board_.IsDone()) KeepToWhatIsDue(stage);
    ShowWaiting(stage);
  }
}

// The newest comes first, and so keeps any task that an older one gave back.
void ClusterExecutor::Adopt(StageRun& stage) {
  for (const BatchRecord& batch : fleet_.jobs.Batches()) {
    if (batch.job_id != stage.workload.job_id) continue;
    if (!batch.token_hash || batch.purpose != PurposeOf(stage.workload)) {
      RemoveBatch(fleet_, batch.name);
      continue;
    }
    board_.AddBatch(*batch.token_hash, batch.shares, batch.side_by_side);
    Follow(stage, batch);
    stage.log.Write(Severity::kNotice,
                    fmt::format("going on with {} {}", fleet_.cluster.Title(), batch.name));
  }
}

void ClusterExecutor::Follow(StageRun& stage, const BatchRecord& record) {
  stage.batches.push_back({.name = record.name,
                           .key = record.token_hash.value_or(Digest()),
                           .members = std::vector<Member>(record.shares.size() / record.side_by_side),
                           .next_poll = Clock::now() + fleet_.first_poll});
}

// A cluster that does not answer is waited for: its workers go on without it.
bool ClusterExecutor::Poll(const StageRun& stage, Followed& batch) {
  const Clock::time_point now = Clock::now();
  const bool has_work = std::ranges::any_of(board_.StatesOf(batch.key), &WorkerState::has_work);
  if (now < batch.next_poll && (has_work || batch.polls_without_work > 0)) return false;
  const Clock::duration pause = has_work ? (now - batch.start) / 8 : Clock::duration();
  batch.next_poll = now + std::clamp<Clock::duration>(pause, fleet_.first_poll, kLongestPoll);
  BatchState state;
  try {
    state = fleet_.cluster.Poll(batch.name);
  } catch (const std::exception& error) {
    batch.waiting = error.what();
    return !has_work;
  }
  board_.RequireNoFailure();
  if (!has_work) return state.running.empty() || ++batch.polls_without_work > kLastPolls;
  return Review(stage, batch, state);
}

bool ClusterExecutor::Review(const StageRun& stage, Followed& batch, const BatchState& state) {
  const std::vector<WorkerState> workers = board_.StatesOf(batch.key);
  if (std::ranges::none_of(workers, &WorkerState::has_work)) return false;
  if (!state.failure.empty()) throw Error(ErrorCode::kConflict, Wire(state.failure));
  batch.waiting = state.waiting;
  const std::string ending = fmt::format("{} {} ended with work left, {}", fleet_.cluster.Title(), batch.name,
                                         state.ending.empty() ? "as when somebody cancels it" : state.ending);
  bool is_over = state.is_over;
  bool has_lost_any = false;
  for (int worker = 0; worker < std::ssize(workers); ++worker) {
    const bool ran = std::exchange(batch.members[worker].runs, state.running.contains(worker));
    if (!workers[worker].has_work) continue;
    if (const auto death = std::ranges::find(state.deaths, worker, &Death::index);
        death != state.deaths.end()) {
      is_over = false;
      try {
        fleet_.cluster.Retry(*death);
      } catch (const std::exception& error) {
        batch.waiting = error.what();
        continue;
      }
      CountDeath(stage, batch, worker, death->cause);
      stage.log.Write(Severity::kWarning,
                      fmt::format("a worker died ({}); it is queued again", Wire(death->cause)));
    } else if (state.is_over || state.ended.contains(worker)) {
      CountDeath(stage, batch, worker, ending);
      board_.TakeAllFrom(batch.key, worker);
      has_lost_any = true;
    } else if (ran && !batch.members[worker].runs) {
      board_.NoteAbsence(batch.key, worker);
    }
  }
  if (has_lost_any) stage.log.Write(Severity::kWarning, Wire(ending) + "; another takes its place");
  return is_over;
}

// Only time in which the cluster says that a worker runs counts as its silence.
void ClusterExecutor::Listen(const StageRun& stage, Followed& batch, double seconds) {
  const std::vector<WorkerState> workers = board_.StatesOf(batch.key);
  const bool is_heard = std::ranges::any_of(workers, [](const WorkerState& each) { return each.calls > 0; });
  batch.unheard_seconds =
      !is_heard && std::ranges::any_of(batch.members, &Member::runs) ? batch.unheard_seconds + seconds : 0;
  for (int worker = 0; worker < std::ssize(workers); ++worker) {
    Member& member = batch.members[worker];
    if (!workers[worker].has_work ||
        member.silence.After(workers[worker].calls, member.runs ? seconds : 0) < fleet_.most_silence)
      continue;
    const std::string cause = CauseOfSilence(fleet_.most_silence) +
                              (workers[worker].calls > 0 ? "" : ", and has never " + Unreached(fleet_));
    CountDeath(stage, batch, worker, cause);
    board_.TakeAllFrom(batch.key, worker);
    stage.log.Write(Severity::kWarning, fmt::format("a worker died ({}); another takes its place", cause));
    try {
      fleet_.cluster.End(batch.name, worker);
    } catch (const std::exception& error) {
      spdlog::warn("cannot end a silent worker of {}: {}", batch.name, Printable(error.what()));
    }
  }
}

void ClusterExecutor::CountDeath(const StageRun& stage, const Followed& batch, int worker,
                                 const std::string& cause) {
  if (board_.NoteDeath(batch.key, worker) >= kMostDeaths)
    throw TooManyDeaths(stage.workload.stage, Wire(cause));
}

void ClusterExecutor::KeepToWhatIsDue(StageRun& stage) {
  std::vector<std::pair<Followed*, int>> staying;  // the last of them is the first to give way
  int leaving = 0;
  for (Followed& batch : stage.batches) {
    const std::vector<WorkerState> workers = board_.StatesOf(batch.key);
    for (int worker = 0; worker < std::ssize(workers); ++worker) {
      if (!workers[worker].has_work) continue;
      if (batch.members[worker].gives_way) {
        ++leaving;
      } else {
        staying.emplace_back(&batch, worker);
      }
    }
  }
  std::ranges::stable_partition(staying, [](const auto& at) { return at.first->members[at.second].runs; });
  const auto live = static_cast<int>(staying.size());
  const int wanted = std::max(live + leaving + WorkersFor(board_.UnassignedCount(), stage.workload),
                              WorkersFor(board_.UnfinishedCount(), stage.workload));
  claim_.Ask({.cores = 1}, std::min(fleet_.most_workers, wanted));
  const int due = claim_.Due();
  for (const auto& [batch, worker] : staying | std::views::drop(due)) {
    batch->members[worker].gives_way = true;
    board_.AskToGiveWay(batch->key, worker);
  }
  stage.allowed = std::min(stage.allowed, due);
  const int room = due - live - leaving;
  if (room <= 0 || Clock::now() < stage.next_submission) return;
  if (due / 2 >= stage.allowed && board_.UnassignedCount() == 0) {
    board_.Thin(static_cast<double>(room) / due);
    stage.allowed = due;
  }
  if (board_.UnassignedCount() == 0) return;
  stage.allowed = due;
  // The new workers get their part of what is left, and the rest waits for more room.
  const std::size_t part = (board_.UnfinishedCount() * room + due - 1) / due;
  std::vector<Task> tasks = board_.Unassigned();
  tasks.resize(std::min(tasks.size(),
                        std::max<std::size_t>(part, std::size_t{1} * room * stage.workload.side_by_side)));
  Submit(stage, tasks, std::min(room, stage.largest));
}

void ClusterExecutor::Submit(StageRun& stage, const std::vector<Task>& tasks, int workers) {
  const Workload& workload = stage.workload;
  const Capacity& capacity = fleet_.capacity;
  const int side_by_side = std::min(workload.side_by_side, static_cast<int>(tasks.size()));
  Batch batch{
      .name = fmt::format("hack-{}-{}-{}", workload.job_id, workload.stage, RandomToken().substr(0, 8)),
      .count = std::min(workers, WorkersFor(tasks.size(), workload)),
      .token = NewWorkerToken(workload.job_id),
      .certificate = fleet_.certificate,
      .cores = std::min(capacity.resources.cores, side_by_side * workload.threads),
      .memory = capacity.resources.memory,
      .has_gpu = workload.runs_networks && capacity.device().cuda,
      .may_have_gpu = capacity.device().cuda};
  batch.arguments = {"worker", "--daemon=" + fleet_.daemon_address, fmt::format("--shares={}", side_by_side),
                     batch.has_gpu ? "--device=cuda" : "--device=cpu"};
  batch.arguments.insert(batch.arguments.end(), fleet_.worker_flags.begin(), fleet_.worker_flags.end());
  BatchRecord record{batch.name, workload.job_id, PurposeOf(workload), side_by_side,
                     ShareOut(tasks, batch.count, side_by_side)};
  fleet_.jobs.SaveBatch(record);
  const Digest key = record.token_hash.emplace(Sha256(batch.token));
  board_.AddBatch(key, record.shares, side_by_side);
  try {
    fleet_.cluster.Submit(batch);  // after any other error, TidyBatches() removes whatever it made
  } catch (const ClusterBusy& busy) {
    board_.RemoveBatch(key);
    RemoveBatch(fleet_, batch.name);
    stage.refusal = busy.what();
    const bool shrinks = busy.may_take_fewer() && batch.count > 1;
    stage.largest = shrinks ? batch.count / 2 : INT32_MAX;
    if (!shrinks) stage.next_submission = Clock::now() + kLongWait * fleet_.first_poll;
    return;
  }
  stage.refusal.clear();
  Follow(stage, record);
  fleet_.jobs.SaveBatch(record);
  stage.log.Write(Severity::kDetail,
                  fmt::format("{}: {} {}; tasks: {}; workers: {}", workload.stage, fleet_.cluster.Title(),
                              batch.name, tasks.size(), batch.count));
}

void ClusterExecutor::ShowWaiting(StageRun& stage) {
  const std::chrono::duration<double> long_wait = kLongWait * fleet_.first_poll;
  std::string reason = stage.refusal;
  for (Followed& batch : stage.batches) {
    const std::vector<WorkerState> workers = board_.StatesOf(batch.key);
    if (std::ranges::none_of(workers, &WorkerState::has_work)) continue;
    const std::string waiting = batch.unheard_seconds > 3 * long_wait.count()
                                    ? "workers run, but none has " + Unreached(fleet_)
                                    : batch.waiting;
    if (waiting.empty()) continue;
    reason = waiting;
    const bool is_heard =
        std::ranges::any_of(workers, [](const WorkerState& each) { return each.calls > 0; });
    if (!is_heard && Clock::now() - batch.start > long_wait && !std::exchange(batch.has_told, true))
      stage.log.Write(Severity::kNotice, "waiting for workers: " + Wire(waiting));
  }
  if (reason.empty() && !board_.IsDone() && board_.IsHeldUp() && claim_.Due() == 0)
    reason = claim_.WhyWaiting();
  board_.NoteWaiting(Wire(reason));
}

}  // namespace hack
