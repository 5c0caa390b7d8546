#include "server/executors/local_executor.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <ranges>
#include <thread>
#include <utility>

#include "server/worker/contract.h"

namespace hack {
namespace {

constexpr std::chrono::milliseconds kPollInterval(10);
constexpr std::chrono::seconds kTimeToExit(18);  // enough for a checkpoint
constexpr double kMostIdleSeconds = 2;           // between two stages, while other jobs are there

bool HasCrashed(int status) {
  return WIFSIGNALED(status) && (WTERMSIG(status) == SIGABRT || WTERMSIG(status) == SIGSEGV);
}

}  // namespace

void LocalExecutor::Run(Workload workload, const JobLog& log, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  idle_seconds_ = 0;
  Reseat(workload);
  board_.KeepIdleWorkers(true);
  board_.Open(std::move(workload));
  absl::Cleanup give_up = [this] {
    for (Worker& worker : workers_) Dismiss(worker);
    board_.Close();
  };
  Supervise(log, stop);
  if (stop.stop_requested() && is_draining()) {
    for (const Worker& worker : workers_) {
      if (worker.process) worker.process->AskToLeave();
    }
    WaitForExits();
  }
  CheckNotStopped(stop);
  std::move(give_up).Cancel();
}

void LocalExecutor::Elapse(double seconds) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  idle_seconds_ += seconds;
  if (idle_seconds_ < kMostIdleSeconds || !claim_.HasCompany()) return;
  for (Worker& worker : workers_) Dismiss(worker);
  claim_.Ask({.cores = 1}, 1);  // for the daemon's own work
}

void LocalExecutor::EndJob() {
  const std::scoped_lock lock(mutex_);
  board_.KeepIdleWorkers(false);
  WaitForExits();
  for (Worker& worker : workers_) Dismiss(worker);
}

void LocalExecutor::Reseat(const Workload& workload) {
  const std::vector<int> seats =
      site_.capacity.Seats(std::min(workload.side_by_side, static_cast<int>(workload.tasks.size())));
  job_id_ = workload.job_id;
  stage_ = workload.stage;
  seats_ = static_cast<int>(seats.size());
  each_ = site_.capacity.PortionOf(seats, workload.threads, workload.bytes);
  idle_deaths_ = 0;
  std::ranges::stable_partition(workers_, [](const Worker& worker) { return worker.process != nullptr; });
  workers_.resize(std::max(workers_.size(), seats.size()));
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    Worker& worker = workers_[i];
    worker.tasks = i < seats.size() ? seats[i] : 0;
    if (worker.process && worker.process->Poll()) Dismiss(worker);
    SetActive(worker, false);
    claim_.Rest(worker.place);
  }
}

void LocalExecutor::Supervise(const JobLog& log, const std::stop_token& stop) {
  for (Stopwatch stopwatch; !stop.stop_requested() && !board_.IsDone();
       std::this_thread::sleep_for(kPollInterval)) {
    const double seconds = stopwatch.Lap();
    for (Worker& worker : workers_) {
      if (worker.process) Examine(worker, seconds, log);
    }
    board_.RequireNoFailure();
    KeepToWhatIsDue();
    for (Worker& worker : workers_) {
      if (worker.is_active && !worker.process && board_.Waiting() > 0) Start(worker);
    }
  }
}

void LocalExecutor::Examine(Worker& worker, double seconds, const JobLog& log) {
  const std::optional<int> status = worker.process->Poll();
  const WorkerState state = board_.StateOf(worker.tokens);
  const bool is_needed = state.has_work || (worker.is_active && board_.Waiting() > 0);
  if (!status && worker.silence.After(state.calls, is_needed ? seconds : 0) < site_.most_silence) return;
  // Each such exit makes the job rely on the GPU less, so there are only a few.
  if (status == W_EXITCODE(kWorkerHadGpuFault, 0))
    return static_cast<void>(Dismiss(worker, /*tasks_may_be_to_blame=*/false));
  if (site_.capacity.device().cuda && status && HasCrashed(*status)) {
    log.Write(Severity::kWarning,
              fmt::format(
                  "a worker with a GPU crashed, so the job goes on {}",
                  site_.cards.NoteCrash(job_id_) == GpuUse::kNone ? "on the CPU" : "without HACK's kernels"));
  }
  const int drops = Dismiss(worker);
  if (drops == 0 && board_.Waiting() == 0) return;  // it was idle, and nothing needs it
  if (drops == 0 && (status == 0 || status == W_EXITCODE(kWorkerWasToldToLeave, 0))) return;
  const std::string cause = status ? CauseOfDeath(*status) : CauseOfSilence(site_.most_silence);
  if ((drops > 0 ? drops : ++idle_deaths_) >= kMostDeaths) throw TooManyDeaths(stage_, cause);
  log.Write(Severity::kWarning, fmt::format("a worker died ({}); another takes its place", cause));
}

void LocalExecutor::KeepToWhatIsDue() {
  std::vector<std::pair<int, Worker*>> ranked;  // by their right to a place
  int busy = 0;
  for (Worker& worker : workers_) {
    const int has_task = HasTask(worker) ? 1 : 0;
    busy += has_task;
    if (worker.tasks > 0)
      ranked.emplace_back((worker.is_active ? 4 : 0) + 2 * has_task + (worker.process ? 1 : 0), &worker);
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<int, Worker*>::first);
  // Alone, it keeps its idle workers for the next stage.
  const bool has_company = claim_.HasCompany();
  claim_.Ask(each_, has_company ? std::clamp(busy + static_cast<int>(board_.Waiting()), 1, seats_) : seats_);
  const auto chosen = ranked | std::views::values | std::views::take(claim_.Due());
  for (Worker& worker : workers_) {
    if (std::ranges::count(chosen, &worker) > 0) continue;
    SetActive(worker, false);
    const bool keeps_card = site_.capacity.device().cuda && !has_company && worker.tasks == 0;
    if (!HasTask(worker) && !keeps_card) Dismiss(worker);
  }
  for (Worker* const worker : chosen) SetActive(*worker, claim_.Occupy(worker->place));
  const bool waits = busy == 0 && std::ranges::none_of(workers_, &Worker::is_active);
  board_.NoteWaiting(waits ? claim_.WhyWaiting() : "");
}

void LocalExecutor::SetActive(Worker& worker, bool is_active) {
  worker.is_active = is_active;
  for (int i = 0; i < std::ssize(worker.tokens); ++i)
    board_.SetResting(worker.tokens[i], !is_active || i >= worker.tasks);
}

void LocalExecutor::Start(Worker& worker) {
  const int card = std::max(worker.place.card, 0);
  worker.tokens.resize(site_.capacity.tasks_per_worker);
  std::ranges::generate(worker.tokens, [&] { return board_.Enrol(job_id_); });
  SetActive(worker, true);
  std::vector<std::string> arguments{"hackd", "worker", "--device=" + site_.capacity.devices.at(card).Name(),
                                     fmt::format("--gpu-memory={}", site_.capacity.GpuMemoryOf(card))};
  arguments.insert(arguments.end(), site_.worker_flags.begin(), site_.worker_flags.end());
  std::vector<std::string> environment = OwnEnvironment();
  environment.insert(environment.begin(),
                     fmt::format("{}={}", kWorkerTokenVariable, fmt::join(worker.tokens, " ")));
  worker.process = std::make_unique<ChildProcess>(kOwnProgram, arguments, environment);
  worker.silence = {};
}

int LocalExecutor::Dismiss(Worker& worker, bool tasks_may_be_to_blame) {
  worker.process.reset();
  worker.is_active = false;
  claim_.Leave(worker.place);
  int drops = 0;
  for (const std::string& token : std::exchange(worker.tokens, {}))
    drops = std::max(drops, board_.Dismiss(token, tasks_may_be_to_blame));
  return drops;
}

void LocalExecutor::WaitForExits() {
  const auto deadline = std::chrono::steady_clock::now() + kTimeToExit;
  for (Worker& worker : workers_) {
    while (worker.process && !worker.process->Poll() && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(kPollInterval);
  }
}

}  // namespace hack
