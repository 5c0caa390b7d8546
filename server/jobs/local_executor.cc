#include "server/jobs/local_executor.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "core/errors/error.h"
#include "server/jobs/worker_process.h"

namespace hack {
namespace {

constexpr int kMostDeaths = 3;  // over one task, or before taking any
constexpr std::chrono::milliseconds kPollInterval(10);

}  // namespace

void CheckNotStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorKind::kStopping, "the job was stopped");
}

void LocalExecutor::Run(Stage stage, const JobLog& log, const std::stop_token& stop) {
  const std::string name = stage.name;
  const std::vector<Seat> seats =
      capacity_.Seats(std::min(stage.workers, static_cast<int>(stage.tasks.size())));
  board_.Open(std::move(stage));
  std::vector<std::unique_ptr<WorkerProcess>> workers(seats.size());
  int idle_deaths = 0;

  const auto has_ended = [&](WorkerProcess& worker) {
    const std::optional<std::string> cause = worker.Poll();
    if (!cause) return false;
    int drops = 0;
    for (const std::string& token : worker.tokens()) drops = std::max(drops, board_.Dismiss(token));
    if (cause->empty() && drops == 0) return true;
    if ((drops > 0 ? drops : ++idle_deaths) >= kMostDeaths) {
      throw Error(ErrorKind::kConflict,
                  fmt::format("a worker died {} times in the {} stage: {}", kMostDeaths, name, *cause));
    }
    log.Write(Severity::kWarning, fmt::format("a worker died ({}); another takes its place", *cause));
    return true;
  };

  while (true) {
    CheckNotStopped(stop);
    for (std::unique_ptr<WorkerProcess>& worker : workers) {
      if (worker && has_ended(*worker)) worker.reset();
    }
    if (const std::optional<std::string> failure = board_.Failure())
      throw Error(ErrorKind::kConflict, *failure);
    for (std::size_t i = 0; i < seats.size() && board_.Waiting() > 0; ++i) {
      if (workers[i]) continue;
      std::vector<std::string> tokens(seats[i].tasks);
      std::ranges::generate(tokens, [&] { return board_.Enrol(); });
      workers[i] = std::make_unique<WorkerProcess>(worker_address_, seats[i], std::move(tokens));
    }
    if (std::ranges::none_of(workers, [](const auto& worker) { return worker != nullptr; })) return;
    std::this_thread::sleep_for(kPollInterval);
  }
}

}  // namespace hack
