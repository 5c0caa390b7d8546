#include "server/worker/worker.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <malloc.h>
#include <spdlog/spdlog.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <future>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>

#include "core/errors/error.h"
#include "core/imaging/decode.h"
#include "server/telemetry/log.h"
#include "server/worker/card_user.h"
#include "server/worker/contract.h"
#include "server/worker/daemon_link.h"
#include "server/worker/heartbeat.h"
#include "server/worker/messages.h"
#include "server/worker/sigterm.h"

namespace hack {
namespace {

namespace api = worker::v1;

constexpr std::chrono::milliseconds kIdlePause(25);
constexpr std::chrono::milliseconds kIdlePauseBesideWork(2000);

// What a worker's threads share: its GPU, and the running stage's Work with all that this has loaded.
// Thread-safe.
class Workshop {
 public:
  Workshop(const WorkerOptions& options, std::span<const Stage> stages, int threads)
      : options_(options), stages_(stages), threads_(threads) {}

  TaskOutcome Do(DaemonLink& daemon, const api::TakeTaskResponse& task) {
    CountBusy(1);
    const absl::Cleanup done = [this] { CountBusy(-1); };
    const Stage& stage = StageOf(task);
    ConfigureCompute(task.threads());
    const auto attempt = [&](const Device& device, const Stepping& stepping) {
      daemon.BeginWork();
      TaskBrief brief = BriefIn(task);
      brief.stepping = stepping;
      return (*WorkFor(stage, device, stepping.parts))(daemon, brief, device);
    };
    CardUser* const card = Card();
    return card != nullptr ? card->Do(daemon, task, attempt) : attempt({}, {});
  }

  // Until it is worth asking for a task again. Beside a busy thread that is seldom, so that the process uses
  // no CPU if that one is stuck.
  void Idle() {
    std::unique_lock lock(idling_);
    busy_changed_.wait_for(lock, busy_ > 0 ? kIdlePauseBesideWork : kIdlePause);
  }

  // Frees what an earlier stage has loaded, since the next was planned without that.
  void ComeTo(const std::string& stage) {
    const std::scoped_lock lock(mutex_);
    if (!work_ || std::get<0>(purpose_) == stage) return;
    work_ = nullptr;
    malloc_trim(0);
  }

 private:
  void CountBusy(int change) {
    const std::scoped_lock lock(idling_);
    busy_ += change;
    busy_changed_.notify_all();
  }

  const Stage& StageOf(const api::TakeTaskResponse& task) const {
    const auto stage = std::ranges::find(stages_, task.stage(), &Stage::name);
    if (task.version() == HACK_VERSION && stage != stages_.end()) return *stage;
    throw Error(ErrorCode::kConflict,
                fmt::format("a worker has version {}, and its daemon {}; they must be the same", HACK_VERSION,
                            task.version()));
  }

  // Null on a CPU. It is chosen within a task, so that the job's owner hears of a missing GPU.
  CardUser* Card() {
    const std::scoped_lock lock(mutex_);
    if (card_) return &*card_;
    const Device device = ChooseDevice(options_.device);
    return device.cuda ? &card_.emplace(device, options_.gpu_memory, threads_) : nullptr;
  }

  std::shared_ptr<const Work> WorkFor(const Stage& stage, const Device& device, int parts) {
    const std::scoped_lock lock(mutex_);
    const Purpose purpose{stage.name, device.cuda, parts};
    if (std::exchange(purpose_, purpose) != purpose || !work_)
      work_ = std::make_shared<const Work>(stage.make_work());
    return work_;
  }

  using Purpose = std::tuple<std::string_view, bool, int>;

  const WorkerOptions& options_;
  const std::span<const Stage> stages_;
  const int threads_;
  std::mutex idling_;  // guards the one below
  int busy_ = 0;
  std::condition_variable busy_changed_;
  std::mutex mutex_;  // guards all below
  std::optional<CardUser> card_;
  Purpose purpose_;  // of work_; all its stages are of one job
  std::shared_ptr<const Work> work_;
};

std::unique_ptr<DaemonLink> LinkFor(const WorkerOptions& options, const std::string& token) {
  const char* const certificate = options.index ? std::getenv(kWorkerCertificateVariable) : nullptr;
  return std::make_unique<DaemonLink>(options.daemon_address, certificate != nullptr ? certificate : "",
                                      token, std::chrono::duration<double>(options.patience_seconds));
}

// Once one thread has left, the others do not idle, so the process ends and the daemon gets that thread's
// task back.
void TakeTasks(const WorkerOptions& options, Workshop& workshop, const std::string& token,
               std::atomic<bool>& has_any_left) {
  const absl::Cleanup leave = [&] { has_any_left = true; };
  const std::unique_ptr<DaemonLink> link = LinkFor(options, token);
  DaemonLink& daemon = *link;
  while (true) {
    const api::TakeTaskResponse task = daemon.TakeTask();
    if (!task.stage().empty()) workshop.ComeTo(task.stage());
    if (task.key().empty()) {
      if (!task.stay() || has_any_left) return;
      workshop.Idle();
      continue;
    }
    const LogField field("job_id", std::to_string(task.job_id()));
    try {
      daemon.Finish(workshop.Do(daemon, task));
    } catch (const ReadyToExit&) {
      return;
    } catch (const GaveWay&) {
      continue;
    } catch (const DaemonLost&) {
      continue;  // TakeTask() waits for it, and gives the same task again
    } catch (const std::exception& error) {
      const std::string place =
          task.has_own_class() ? fmt::format("class '{}': ", task.own_class().name()) : "";
      if (daemon.Fail(place + CauseOf(error))) return;
    }
  }
}

// A thread takes tasks with each.
std::vector<std::string> TokensFor(const WorkerOptions& options) {
  const char* const given = std::getenv(kWorkerTokenVariable);
  if (given == nullptr)
    throw Error(ErrorCode::kDenied,
                fmt::format("a worker needs {}, which its daemon sets", kWorkerTokenVariable));
  if (!options.index) return absl::StrSplit(given, ' ');
  std::vector<std::string> tokens(options.shares);
  for (int i = 0; i < options.shares; ++i)
    tokens[i] = fmt::format("{}/{}", given, *options.index * options.shares + i);
  return tokens;
}

}  // namespace

int RunWorker(const WorkerOptions& options, std::span<const Stage> stages) {
  if (!options.index) {
    prctl(PR_SET_NAME, "hackd");  // it was started as /proc/self/exe
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 10);  // calls to the daemon come first
    std::ofstream("/proc/self/oom_score_adj")
        << 1000;  // where the kernel picks one to kill, it is not the daemon
  }
  HandleSigterm();
  // Each training step frees the buffers that the next one needs. Keeping them saves their page faults.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  ConfigureImaging();

  const std::vector<std::string> tokens = TokensFor(options);
  const Heartbeat heartbeat(LinkFor(options, tokens.front()));
  Workshop workshop(options, stages, static_cast<int>(tokens.size()));
  std::atomic<bool> has_any_left = false;
  std::vector<std::future<void>> threads;
  threads.reserve(tokens.size());
  for (const std::string& token : tokens)
    threads.push_back(std::async(threads.empty() ? std::launch::deferred : std::launch::async, TakeTasks,
                                 options, std::ref(workshop), token, std::ref(has_any_left)));
  try {
    for (std::future<void>& thread : threads) thread.get();
  } catch (const DaemonLost& loss) {
    spdlog::error("giving up on the daemon at {}: {}", options.daemon_address, loss.what());
    return kWorkerLostDaemon;
  }
  return DeferredExit::IsRequested() ? kWorkerWasToldToLeave : 0;
}

}  // namespace hack
