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
#include <csignal>
#include <future>
#include <thread>
#include <utility>

#include "core/errors/error.h"
#include "core/gpu/gpu.h"
#include "core/imaging/decode.h"
#include "server/telemetry/log.h"
#include "server/worker/contract.h"
#include "server/worker/daemon_link.h"
#include "server/worker/messages.h"
#include "server/worker/sigterm.h"

namespace hack {
namespace {

namespace api = worker::v1;

constexpr std::chrono::milliseconds kIdlePause(25);

// Chosen within a task, so that the job's owner hears of a missing GPU.
Device DeviceFor(const WorkerOptions& options) {
  static const Device device = [&] {
    const Device chosen = ChooseDevice(options.device);
    if (chosen.cuda && options.gpu_memory > 0) gpu::LimitMemory(chosen.index, options.gpu_memory);
    return chosen;
  }();
  return device;
}

Work MakeWork(const api::TakeTaskResponse& task, std::span<const Stage> stages) {
  const auto stage = std::ranges::find(stages, task.stage(), &Stage::name);
  if (task.version() != HACK_VERSION || stage == stages.end()) {
    throw Error(ErrorCode::kConflict,
                fmt::format("a worker has version {}, and its daemon {}; they must be the same", HACK_VERSION,
                            task.version()));
  }
  return stage->make_work();
}

// Once one thread has left, the others do not idle, so the process ends and the daemon gets that thread's
// task back.
void TakeTasks(const WorkerOptions& options, std::span<const Stage> stages, const std::string& token,
               std::atomic<bool>& has_any_left) {
  const absl::Cleanup leave = [&] { has_any_left = true; };
  const char* const certificate = options.index ? std::getenv(kWorkerCertificateVariable) : nullptr;
  DaemonLink daemon(options.daemon_address, certificate != nullptr ? certificate : "", token,
                    std::chrono::duration<double>(options.patience_seconds));
  std::string stage;  // that `work` is for; all are of one job
  Work work;
  while (true) {
    const api::TakeTaskResponse task = daemon.TakeTask();
    if (std::exchange(stage, task.stage()) != task.stage() && work) {
      work = nullptr;
      malloc_trim(0);  // the next stage was planned without what this one has freed
    }
    if (task.key().empty()) {
      if (!task.stay() || has_any_left) return;
      std::this_thread::sleep_for(kIdlePause);
      continue;
    }
    const LogField field("job_id", std::to_string(task.job_id()));
    try {
      if (!work) work = MakeWork(task, stages);
      const Device device = DeviceFor(options);
      ConfigureCompute(task.threads());
      daemon.Finish(work(daemon, BriefIn(task), device));
    } catch (const ReadyToExit&) {
      return;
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
  }
  HandleSigterm();
  // Each training step frees the buffers that the next one needs. Keeping them saves their page faults.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  ConfigureImaging();

  std::atomic<bool> has_any_left = false;
  std::vector<std::future<void>> threads;
  for (const std::string& token : TokensFor(options))
    threads.push_back(std::async(threads.empty() ? std::launch::deferred : std::launch::async, TakeTasks,
                                 options, stages, token, std::ref(has_any_left)));
  try {
    for (std::future<void>& thread : threads) thread.get();
  } catch (const DaemonLost& loss) {
    spdlog::error("giving up on the daemon at {}: {}", options.daemon_address, loss.what());
    return kWorkerLostDaemon;
  }
  return DeferredExit::IsRequested() ? kWorkerWasToldToLeave : 0;
}

}  // namespace hack
