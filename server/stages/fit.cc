// Trains each class's encoder against its rivals, and ranks the class's images with it.

#include "core/training/fit.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>

#include "core/check/check.h"
#include "server/jobs/job_run.h"
#include "server/stages/stages.h"
#include "server/worker/daemon_link.h"
#include "server/worker/sigterm.h"

namespace hack {
namespace {

constexpr const char* kThreshold = "threshold";

Task FitTask(const JobRun& job, const DraftClass& trained) {
  const auto save = [&store = job.store(), log = job.log(), draft = job.shared_draft(),
                     trained](TaskOutcome outcome) {
    FittedClass fitted{.weights = std::move(outcome.weights)};
    for (InputResults& input : outcome.inputs) fitted.results.push_back(std::move(input.results));
    if (outcome.numbers.contains(kThreshold)) fitted.outlier_threshold = outcome.numbers[kThreshold];
    store.drafts().SaveClass(*draft, trained, fitted);
    log.Write(Severity::kDetail,
              fmt::format("trained class '{}' on {} images", trained.name, trained.distinct_count));
  };
  const int epochs = job.draft().settings.training.schedule.EpochsFor(trained.distinct_count);
  return {.weight = static_cast<double>(trained.distinct_count) * epochs,
          .key = std::to_string(trained.number),
          .own_class = trained,
          .save = save};
}

void RunFit(JobRun& job) {
  const Capacity& capacity = job.capacity();
  const ModelSettings& settings = job.draft().settings;
  const std::vector<DraftClass> classes = job.store().drafts().Untrained(job.draft());
  if (classes.empty()) return;
  const std::uint64_t bytes = TrainingBytes(settings.training, classes.front().distinct_count);
  if (!capacity.device().cuda && bytes > capacity.resources.memory) {
    throw Error(
        ErrorCode::kExhausted,
        fmt::format("class '{}' needs about {} MiB to train, and is allowed {} MiB; "
                    "lower --batch-size or --size, or give hackd more memory (in a cluster, --worker-memory)",
                    classes.front().name, bytes >> 20, capacity.resources.memory >> 20));
  }
  Workload workload{.side_by_side = capacity.Workers(settings.threads, bytes),
                    .threads = settings.threads,
                    .runs_networks = true};
  for (const DraftClass& untrained : classes) workload.tasks.push_back(FitTask(job, untrained));
  job.log().Write(Severity::kDetail, fmt::format("fit: {} to train on {}, {} at a time; threads for each: {}",
                                                 classes.size(), capacity.device().Name(),
                                                 std::min<std::size_t>(workload.side_by_side, classes.size()),
                                                 workload.threads));
  job.Execute(std::move(workload));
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
    if (leaves) throw ReadyToExit();
  };
  return FitClass(problem, device, [&](double fraction) { daemon.Report(fraction); }, offer);
}

TaskOutcome TrainClass(DaemonLink& daemon, const TaskBrief& task, const Device& device) {
  const EncoderSpec& encoder = task.training.encoder;
  const DraftClass& trained = task.own_class;
  FitProblem problem{.options = task.training,
                     .class_name = trained.name,
                     .members = daemon.ReadFeatures(encoder.RowShape(), {trained.number}),
                     .particles = daemon.ReadParticles(),
                     .engine = EngineFor(device),
                     .checkpoint = daemon.ReadCheckpoint()};
  for (const std::size_t rival : trained.rivals)
    problem.rivals.push_back(
        daemon.ReadFeatures(encoder.RowShape(), {rival, RivalSampleSize(trained.rivals.size())}));
  if (IsBackbone(encoder.architecture)) problem.spoiled = daemon.ReadSpoiled(encoder.RowShape());

  FittedClass fitted = FitWithCheckpoints(daemon, problem, device, task.checkpoint_seconds);
  TaskOutcome outcome{.weights = std::move(fitted.weights)};
  for (std::size_t i = 0; i < fitted.results.size(); ++i)
    outcome.inputs.push_back({problem.members.hash(i), std::move(fitted.results[i])});
  if (fitted.outlier_threshold) outcome.numbers[kThreshold] = *fitted.outlier_threshold;
  return outcome;
}

}  // namespace

Stage FitStage() {
  return {"fit", RunFit, [] { return Work(TrainClass); }};
}

}  // namespace hack
