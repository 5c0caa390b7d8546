#include "server/jobs/local_executor.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "core/errors/error.h"
#include "server/jobs/worker_process.h"

namespace hack {
namespace {

constexpr int kMostDeaths = 3;  // over one task, or before taking any
constexpr std::chrono::milliseconds kPollInterval(10);
constexpr std::chrono::seconds kTimeToCheckpoint(18);

using Workers = std::vector<std::unique_ptr<WorkerProcess>>;

void LetCheckpoint(Workers& workers) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeToCheckpoint;
  std::erase(workers, nullptr);
  for (const auto& worker : workers) worker->AskToLeave();
  while (!workers.empty() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kPollInterval);
    std::erase_if(workers, [](const auto& worker) { return worker->Poll().has_value(); });
  }
}

}  // namespace

void CheckNotStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorKind::kStopping, "the job was stopped");
}

void LocalExecutor::Run(Stage stage, const JobLog& log, const std::stop_token& stop) {
  const std::string name = stage.name;
  const std::vector<Seat> seats =
      capacity_.Seats(std::min(stage.workers, static_cast<int>(stage.tasks.size())));
  board_.Open(std::move(stage));
  const absl::Cleanup end_tokens = [this] { board_.DismissAll(); };
  Workers workers(seats.size());
  int idle_deaths = 0;

  const auto has_ended = [&](WorkerProcess& worker) {
    std::optional<std::string> cause = worker.Poll();
    if (!cause) return false;
    int drops = 0;
    for (const std::string& token : worker.tokens()) drops = std::max(drops, board_.Dismiss(token));
    if (cause->empty() && drops == 0) return true;
    if (cause->empty()) cause = "told to leave by SIGTERM";
    if ((drops > 0 ? drops : ++idle_deaths) >= kMostDeaths) {
      throw Error(ErrorKind::kConflict,
                  fmt::format("a worker died {} times in the {} stage: {}", kMostDeaths, name, *cause));
    }
    log.Write(Severity::kWarning, fmt::format("a worker died ({}); another takes its place", *cause));
    return true;
  };

  while (!stop.stop_requested()) {
    for (std::unique_ptr<WorkerProcess>& worker : workers) {
      if (worker && has_ended(*worker)) worker.reset();
    }
    if (const std::optional<std::string> failure = board_.Failure())
      throw Error(ErrorKind::kConflict, *failure);
    for (std::size_t i = 0; i < seats.size() && board_.Waiting() > 0; ++i) {
      if (workers[i]) continue;
      std::vector<std::string> tokens(seats[i].tasks);
      std::ranges::generate(tokens, [&] { return board_.Enrol(); });
      workers[i] = std::make_unique<WorkerProcess>(worker_flags_, seats[i], std::move(tokens));
    }
    if (std::ranges::none_of(workers, [](const auto& worker) { return worker != nullptr; })) return;
    std::this_thread::sleep_for(kPollInterval);
  }
  if (is_draining_) LetCheckpoint(workers);
  CheckNotStopped(stop);
}

}  // namespace hack
