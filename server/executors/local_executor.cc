#include "server/executors/local_executor.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "server/executors/child_process.h"
#include "server/worker/contract.h"

namespace hack {
namespace {

constexpr std::chrono::milliseconds kPollInterval(10);
constexpr std::chrono::seconds kTimeToCheckpoint(18);

struct Worker {
  std::vector<std::string> tokens;        // one for each of its seat's tasks
  std::unique_ptr<ChildProcess> process;  // null while the seat is free
};

Worker Start(QueueBoard& board, const Seat& seat, const std::vector<std::string>& flags) {
  std::vector<std::string> tokens(seat.tasks);
  std::ranges::generate(tokens, [&] { return board.Enrol(); });
  std::vector<std::string> arguments{"hackd", "worker", "--device=" + seat.device.Name(),
                                     fmt::format("--gpu-memory={}", seat.gpu_memory)};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  std::vector<std::string> environment = OwnEnvironment();
  environment.insert(environment.begin(), fmt::format("{}={}", kWorkerTokenVariable, fmt::join(tokens, " ")));
  // This link is the running build even after an upgrade has replaced its file.
  return {tokens, std::make_unique<ChildProcess>("/proc/self/exe", arguments, environment)};
}

void LetCheckpoint(std::vector<Worker>& workers) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeToCheckpoint;
  std::erase_if(workers, [](const Worker& worker) { return !worker.process; });
  for (const Worker& worker : workers) worker.process->AskToLeave();
  while (!workers.empty() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kPollInterval);
    std::erase_if(workers, [](const Worker& worker) { return worker.process->Poll().has_value(); });
  }
}

}  // namespace

void LocalExecutor::Run(Workload workload, const JobLog& log, const std::stop_token& stop) {
  const std::string name = workload.stage;
  const std::vector<Seat> seats =
      capacity_.Seats(std::min(workload.side_by_side, static_cast<int>(workload.tasks.size())));
  board_.Open(std::move(workload));
  const absl::Cleanup end_tokens = [this] { board_.DismissAll(); };
  std::vector<Worker> workers(seats.size());
  int idle_deaths = 0;

  const auto has_ended = [&](const Worker& worker) {
    const std::optional<int> status = worker.process->Poll();
    if (!status) return false;
    int drops = 0;
    for (const std::string& token : worker.tokens) drops = std::max(drops, board_.Dismiss(token));
    if (drops == 0 && (*status == 0 || *status == W_EXITCODE(kWorkerWasToldToLeave, 0))) return true;
    if ((drops > 0 ? drops : ++idle_deaths) >= kMostDeaths) throw TooManyDeaths(name, CauseOfDeath(*status));
    log.Write(Severity::kWarning,
              fmt::format("a worker died ({}); another takes its place", CauseOfDeath(*status)));
    return true;
  };

  while (!stop.stop_requested()) {
    for (Worker& worker : workers) {
      if (worker.process && has_ended(worker)) worker = {};
    }
    board_.RequireNoFailure();
    for (std::size_t i = 0; i < seats.size() && board_.Waiting() > 0; ++i) {
      if (!workers[i].process) workers[i] = Start(board_, seats[i], worker_flags_);
    }
    if (std::ranges::none_of(workers, [](const Worker& worker) { return worker.process != nullptr; })) return;
    std::this_thread::sleep_for(kPollInterval);
  }
  if (is_draining()) LetCheckpoint(workers);
  CheckNotStopped(stop);
}

}  // namespace hack
