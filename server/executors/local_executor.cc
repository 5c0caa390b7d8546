#include "server/executors/local_executor.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

#include "server/worker/contract.h"

namespace hack {
namespace {

constexpr std::chrono::milliseconds kPollInterval(10);
constexpr std::chrono::seconds kTimeToExit(18);  // enough for a checkpoint

bool HasCrashed(int status) {
  return WIFSIGNALED(status) && (WTERMSIG(status) == SIGABRT || WTERMSIG(status) == SIGSEGV);
}

}  // namespace

void LocalExecutor::Run(Workload workload, const JobLog& log, const std::stop_token& stop) {
  const std::string stage = workload.stage;
  const std::int64_t job_id = workload.job_id;
  Reseat(capacity_.Seats(std::min(workload.side_by_side, static_cast<int>(workload.tasks.size()))));
  board_.KeepIdleWorkers(true);
  board_.Open(std::move(workload));
  absl::Cleanup give_up = [this] {
    for (Worker& worker : workers_) Dismiss(worker);
    board_.Close();
  };
  Supervise(job_id, stage, log, stop);
  if (stop.stop_requested() && is_draining()) {
    for (const Worker& worker : workers_) {
      if (worker.process) worker.process->AskToLeave();
    }
    WaitForExits();
  }
  CheckNotStopped(stop);
  std::move(give_up).Cancel();
}

void LocalExecutor::EndJob() {
  board_.KeepIdleWorkers(false);
  WaitForExits();
  for (Worker& worker : workers_) Dismiss(worker);
}

void LocalExecutor::Reseat(const std::vector<Seat>& seats) {
  workers_.resize(std::max(workers_.size(), seats.size()));
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    Worker& worker = workers_[i];
    worker.seat = i < seats.size() ? seats[i] : Seat{worker.seat.device, 0};
    if ((worker.seat.tasks == 0 && !worker.seat.device.cuda) || (worker.process && worker.process->Poll()))
      Dismiss(worker);
    RestSpareThreads(worker);
  }
}

void LocalExecutor::RestSpareThreads(const Worker& worker) {
  for (int i = 0; i < std::ssize(worker.tokens); ++i)
    board_.SetResting(worker.tokens[i], i >= worker.seat.tasks);
}

void LocalExecutor::Supervise(std::int64_t job_id, const std::string& stage, const JobLog& log,
                              const std::stop_token& stop) {
  for (int idle_deaths = 0; !stop.stop_requested() && !board_.IsDone();
       std::this_thread::sleep_for(kPollInterval)) {
    for (Worker& worker : workers_) {
      const std::optional<int> status = worker.process ? worker.process->Poll() : std::nullopt;
      if (!status) continue;
      // Each such exit makes the job rely on the GPU less, so there are only a few.
      if (*status == W_EXITCODE(kWorkerHadGpuFault, 0)) {
        Dismiss(worker, /*tasks_may_be_to_blame=*/false);
        continue;
      }
      if (worker.seat.device.cuda && HasCrashed(*status)) {
        log.Write(Severity::kWarning,
                  fmt::format("a worker with a GPU crashed, so the job goes on {}",
                              board_.cards().NoteCrash(job_id) == GpuUse::kNone ? "on the CPU"
                                                                                : "without HACK's kernels"));
      }
      const int drops = Dismiss(worker);
      if (drops == 0 && board_.Waiting() == 0) continue;  // it was idle, and nothing needs it
      if (drops == 0 && (*status == 0 || *status == W_EXITCODE(kWorkerWasToldToLeave, 0))) continue;
      if ((drops > 0 ? drops : ++idle_deaths) >= kMostDeaths)
        throw TooManyDeaths(stage, CauseOfDeath(*status));
      log.Write(Severity::kWarning,
                fmt::format("a worker died ({}); another takes its place", CauseOfDeath(*status)));
    }
    board_.RequireNoFailure();
    for (Worker& worker : workers_) {
      if (!worker.process && worker.seat.tasks > 0 && board_.Waiting() > 0) Start(worker);
    }
  }
}

void LocalExecutor::Start(Worker& worker) {
  worker.tokens.resize(capacity_.tasks_per_worker);
  std::ranges::generate(worker.tokens, [&] { return board_.Enrol(); });
  RestSpareThreads(worker);
  std::vector<std::string> arguments{"hackd", "worker", "--device=" + worker.seat.device.Name(),
                                     fmt::format("--gpu-memory={}", worker.seat.gpu_memory)};
  arguments.insert(arguments.end(), worker_flags_.begin(), worker_flags_.end());
  std::vector<std::string> environment = OwnEnvironment();
  environment.insert(environment.begin(),
                     fmt::format("{}={}", kWorkerTokenVariable, fmt::join(worker.tokens, " ")));
  worker.process = std::make_unique<ChildProcess>(kOwnProgram, arguments, environment);
}

int LocalExecutor::Dismiss(Worker& worker, bool tasks_may_be_to_blame) {
  worker.process.reset();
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
