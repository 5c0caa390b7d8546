#include "server/jobs/local_executor.h"

#include <fmt/format.h>

#include <map>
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
  const std::size_t wanted = std::min<std::size_t>(stage.workers, stage.tasks.size());
  board_.Open(std::move(stage));
  std::map<std::string, WorkerProcess> workers;  // by token
  int idle_deaths = 0;

  const auto has_ended = [&](const std::string& token, WorkerProcess& worker) {
    const std::optional<std::string> cause = worker.Poll();
    if (!cause) return false;
    const int drops = board_.Dismiss(token);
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
    for (auto entry = workers.begin(); entry != workers.end();) {
      entry = has_ended(entry->first, entry->second) ? workers.erase(entry) : std::next(entry);
    }
    if (const std::optional<std::string> failure = board_.Failure())
      throw Error(ErrorKind::kConflict, *failure);
    if (board_.Waiting() > 0 && workers.size() < wanted) {
      const std::string token = board_.Enrol();
      workers.try_emplace(token, worker_address_, token);
    } else if (workers.empty()) {
      return;
    } else {
      std::this_thread::sleep_for(kPollInterval);
    }
  }
}

}  // namespace hack
