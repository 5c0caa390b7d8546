#include "server/worker/worker.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <malloc.h>
#include <spdlog/spdlog.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <future>

#include "core/check/check.h"
#include "core/errors/error.h"
#include "core/gpu/gpu.h"
#include "core/imaging/decode.h"
#include "server/inputs/preprocessing.h"
#include "server/telemetry/log.h"
#include "server/worker/contract.h"
#include "server/worker/features.h"
#include "server/worker/sigterm.h"

namespace hack {
namespace {

namespace api = worker::v1;

EncoderSpec SpecOf(const api::EncoderSpec& message) {
  return {ParseRecipe(message.recipe()), ParseArchitecture(message.architecture()), message.size(),
          ParsePrecision(message.precision()), message.unlabelled()};
}

void Survey(DaemonLink& daemon) {
  api::FinishSurveyRequest survey;
  daemon.ForEachFile([&](const api::ReadFilesResponse::File& file) {
    try {
      const bool grey = LooksGrey(Prepare(file.content(), {.channels = 3, .side = 32}).row);
      survey.set_decoded(survey.decoded() + 1);
      survey.set_grey(survey.grey() + (grey ? 1 : 0));
    } catch (const Error&) {
      return;  // the features stage lists it
    }
  });
  daemon.Finish(survey);
}

// Checked once for the process, on its own card.
Engine EngineFor(const Device& device) {
  static const Engine engine = [&] {
    const std::string fault = device.cuda ? FindDisagreement(device) : "";
    if (fault.empty()) return Engine::kFused;
    spdlog::error(
        "THE CUDA KERNELS FAILED THEIR CHECK on {}: {}. Training goes on, more slowly, with plain LibTorch "
        "and the host's solver. Please report the output of `hackd check`",
        device.Name(), fault);
    return Engine::kPlain;
  }();
  return engine;
}

// Unwinds a thread that has checkpointed in order to leave.
class Left : public std::exception {};

FittedClass FitWithCheckpoints(DaemonLink& daemon, const FitProblem& problem, const Device& device,
                               double seconds) {
  using Clock = std::chrono::steady_clock;
  std::optional<DeferredExit> delay;  // from the first step: until then there is nothing to keep
  Clock::time_point last = Clock::now();
  const auto offer = [&](const std::function<std::string()>& checkpoint) {
    if (!delay) delay.emplace();
    const bool leaves = DeferredExit::IsRequested();
    if (!leaves && std::chrono::duration<double>(Clock::now() - last).count() < seconds) return;
    daemon.SaveCheckpoint(checkpoint());
    last = Clock::now();
    if (leaves) throw Left();
  };
  return FitClass(problem, device, [&](double fraction) { daemon.Report(fraction); }, offer);
}

void Fit(DaemonLink& daemon, const api::FitTask& task, const Device& device) {
  const EncoderSpec encoder = SpecOf(task.encoder());
  FitProblem problem{
      .options = {.encoder = encoder,
                  .schedule = {task.epochs(), task.least_steps(), task.batch_size(), task.learning_rate()},
                  .seed = task.seed()},
      .class_name = task.class_name(),
      .members = daemon.ReadFeatures(encoder.RowShape(), task.class_number(), 0),
      .particles = daemon.ReadParticles(),
      .engine = EngineFor(device),
      .checkpoint = daemon.ReadCheckpoint()};
  for (const std::int64_t rival : task.rivals()) {
    problem.rivals.push_back(
        daemon.ReadFeatures(encoder.RowShape(), rival, RivalSampleSize(task.rivals_size())));
  }
  if (IsBackbone(encoder.architecture)) problem.spoiled = daemon.ReadSpoiled(encoder.RowShape());
  daemon.Finish(FitWithCheckpoints(daemon, problem, device, task.checkpoint_seconds()));
}

// `scorer` is loaded for a worker's first class, and kept for its others.
void Review(DaemonLink& daemon, const api::ReviewTask& task, const Device& device,
            std::unique_ptr<Scorer>& scorer) {
  const EncoderSpec encoder = SpecOf(task.encoder());
  if (!scorer) {
    auto whole = std::make_unique<Scorer>(encoder, device);
    daemon.ForEachClass([&](SavedClass saved) { whole->Add(std::move(saved)); });
    scorer = std::move(whole);
  }
  const Features suspects = daemon.ReadFeatures(encoder.RowShape(), task.class_number(), 0);
  daemon.Finish(suspects, scorer->Judge(suspects, std::vector<std::optional<std::size_t>>(
                                                      suspects.size(), task.class_number())));
}

// Chosen within a task, so that the job's owner hears of a missing GPU.
Device DeviceFor(const WorkerOptions& options) {
  static const Device device = [&] {
    const Device chosen = ChooseDevice(options.device);
    if (chosen.cuda && options.gpu_memory > 0) gpu::LimitMemory(chosen.index, options.gpu_memory);
    return chosen;
  }();
  return device;
}

void Do(DaemonLink& daemon, FeatureMaker& features, std::unique_ptr<Scorer>& scorer,
        const api::TakeTaskResponse& task, const WorkerOptions& options) {
  if (task.version() != HACK_VERSION) {
    throw Error(ErrorCode::kConflict,
                fmt::format("a worker has version {}, and its daemon {}; they must be the same", HACK_VERSION,
                            task.version()));
  }
  const Device device = DeviceFor(options);
  ConfigureCompute(task.threads());
  if (task.has_survey()) Survey(daemon);
  if (task.has_features()) features.Do(task.features(), SpecOf(task.features().encoder()), device);
  if (task.has_fit()) Fit(daemon, task.fit(), device);
  if (task.has_review()) Review(daemon, task.review(), device, scorer);
}

void TakeTasks(const WorkerOptions& options, const std::string& token) {
  const char* const certificate = options.index ? std::getenv(kWorkerCertificateVariable) : nullptr;
  DaemonLink daemon(options.daemon_address, certificate != nullptr ? certificate : "", token,
                    std::chrono::duration<double>(options.patience_seconds));
  FeatureMaker features(daemon);
  std::unique_ptr<Scorer> scorer;
  while (true) {
    const api::TakeTaskResponse task = daemon.TakeTask();
    if (task.key().empty()) return;
    const LogField field("job_id", std::to_string(task.job_id()));
    try {
      Do(daemon, features, scorer, task, options);
    } catch (const Left&) {
      return;
    } catch (const DaemonLost&) {
      continue;  // TakeTask() waits for it, and gives the same task again
    } catch (const std::exception& error) {
      const std::string place = task.has_fit() ? fmt::format("class '{}': ", task.fit().class_name()) : "";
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

int RunWorker(const WorkerOptions& options) {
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

  std::vector<std::future<void>> threads;
  for (const std::string& token : TokensFor(options))
    threads.push_back(
        std::async(threads.empty() ? std::launch::deferred : std::launch::async, TakeTasks, options, token));
  try {
    for (std::future<void>& thread : threads) thread.get();
  } catch (const DaemonLost& loss) {
    spdlog::error("giving up on the daemon at {}: {}", options.daemon_address, loss.what());
    return kWorkerLostDaemon;
  }
  return DeferredExit::IsRequested() ? kWorkerWasToldToLeave : 0;
}

}  // namespace hack
