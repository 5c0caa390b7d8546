// Trains each class's encoder against its rivals, and ranks the class's images with it.

#include "core/training/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "core/analysis/ranking.h"
#include "core/encoders/saved_values.h"
#include "core/evidence/assessor.h"
#include "core/scoring/usual_shot.h"
#include "server/jobs/job_run.h"
#include "server/stages/draft_reader.h"
#include "server/stages/shared.h"
#include "server/stages/stages.h"
#include "server/worker/daemon_link.h"
#include "server/worker/sigterm.h"

namespace hack {
namespace {

constexpr const char* kThreshold = "threshold";
constexpr const char* kCollapsed = "collapsed";

bool HasShots(const EncoderSpec& encoder) { return encoder.edition >= 2 && !encoder.InputShape().IsVector(); }

Shot MedianShotOf(JobRun& job) {
  std::vector<Shot> all;
  if (!HasShots(job.draft().settings.training.encoder)) return {};
  for (const ClassInPlay& listed : job.store().screening().Classes(job.draft())) {
    CheckNotStopped(job.stop());
    std::ranges::copy(job.store().features().ReadShots(job.draft().id, listed.number),
                      std::back_inserter(all));
  }
  return MedianShot(all);
}

// The class keeps what is usual for its shots, and its bad ones get their findings.
void JudgeShots(const EncoderSpec& encoder, std::span<const Shot> shots, const Shot& set_median,
                FittedClass& fitted) {
  const UsualShot usual(shots, set_median);
  for (std::size_t i = 0; i < std::min(shots.size(), fitted.results.size()); ++i)
    AddFlaws(fitted.results[i], usual.Judge(shots[i]));
  fitted.weights = WithUsualShot(fitted.weights, usual);
  if (!encoder.IsScreened()) return;
  std::ranges::for_each(fitted.results, MoveOutIfBlank);
  AddRanks(fitted.results);
}

Task FitTask(const JobRun& job, const DraftClass& trained, const Shot& set_median) {
  const auto save = [&store = job.store(), log = job.log(), draft = job.shared_draft(), trained,
                     set_median](TaskOutcome outcome) {
    FittedClass fitted{.weights = std::move(outcome.weights)};
    for (InputResults& input : outcome.inputs) fitted.results.push_back(std::move(input.results));
    if (outcome.numbers.contains(kThreshold)) fitted.outlier_threshold = outcome.numbers[kThreshold];
    const EncoderSpec& encoder = draft->settings.training.encoder;
    if (HasShots(encoder))
      JudgeShots(encoder, store.features().ReadShots(draft->id, trained.number), set_median, fitted);
    if (const std::string bank = encoder.details ? store.details().BankOf(*draft, trained.number) : "";
        !bank.empty())
      fitted.weights = Joined(fitted.weights, ReadSafetensors(bank));
    store.drafts().SaveClass(*draft, trained, fitted);
    log.Write(Severity::kDetail,
              fmt::format("trained class '{}' on {} images", trained.name, trained.distinct_count));
    if (!outcome.numbers.contains(kCollapsed)) return;
    log.Write(Severity::kWarning,
              fmt::format("the encoder of class '{}' collapsed to one norm or one "
                          "side of the disk, so {}; try a lower --learning-rate or more --epochs",
                          trained.name,
                          encoder.IsScreened() ? "its ranking rests on the evidence alone"
                                               : "its ranking says nothing"));
  };
  const int epochs = job.draft().settings.training.schedule.EpochsFor(trained.distinct_count);
  return {.weight = static_cast<double>(trained.distinct_count) * epochs,
          .key = std::to_string(trained.number),
          .own_class = trained,
          .save = save};
}

// The work of assigning a batch its particles grows with about the cube of its size.
void WarnOfLargeBatches(const JobRun& job, const DraftClass& largest) {
  constexpr std::size_t kLargestCheapBatch = 1024;
  const TrainingOptions& training = job.draft().settings.training;
  const std::size_t batch = std::min<std::size_t>(training.schedule.batch_size, largest.distinct_count);
  if (batch <= kLargestCheapBatch) return;
  job.log().Write(
      Severity::kWarning,
      fmt::format("with --batch-size {}, class '{}' assigns particles among {} images at once, which makes "
                  "training slow: several times at 2,048, and over 25 times at 8,192. The default is {}",
                  training.schedule.batch_size, largest.name, batch,
                  ScheduleFor(training.encoder.recipe, {}).batch_size));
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
                    .bytes = bytes,
                    .runs_networks = true,
                    .trains = true,
                    .gpu_bytes = TrainingGpuBytes(settings.training, classes.front().distinct_count)};
  WarnOfLargeBatches(job, classes.front());
  const Shot set_median = MedianShotOf(job);
  for (const DraftClass& untrained : classes) workload.tasks.push_back(FitTask(job, untrained, set_median));
  job.log().Write(Severity::kDetail, fmt::format("fit: {} to train on {}, {} at a time; threads for each: {}",
                                                 classes.size(), capacity.device().Name(),
                                                 std::min<std::size_t>(workload.side_by_side, classes.size()),
                                                 workload.threads));
  job.Execute(std::move(workload));
}

// A class gives way only once it has trained for as long as it took to set up, which it must do again when it
// goes on. So however short the turns, at least half of its time is spent on training.
FittedClass FitWithCheckpoints(
    DaemonLink& daemon, double seconds,
    const std::function<FittedClass(const FitProgress&, const CheckpointOffer&)>& fit) {
  using Clock = std::chrono::steady_clock;
  std::optional<DeferredExit> delay;  // from the first step: until then there is nothing to keep
  Clock::time_point last = Clock::now();
  Clock::time_point may_give_way;
  const auto offer = [&](const std::function<std::string()>& checkpoint) {
    const Clock::time_point now = Clock::now();
    if (!delay) {
      delay.emplace();
      may_give_way = now + (now - daemon.task_start());
    }
    const bool leaves = DeferredExit::IsRequested();
    const bool gives_way = daemon.is_asked_to_give_way() && now >= may_give_way;
    if (!leaves && !gives_way && std::chrono::duration<double>(now - last).count() < seconds) return;
    daemon.SaveCheckpoint(checkpoint());
    last = Clock::now();
    if (leaves) throw ReadyToExit();
    if (gives_way) throw GaveWay();
  };
  return fit([&](double fraction) { daemon.Report(fraction); }, offer);
}

FittedClass TrainAsGiven(DaemonLink& daemon, const TaskBrief& task, Features members, const Device& device) {
  const EncoderSpec& encoder = task.training.encoder;
  const DraftClass& trained = task.own_class;
  FitProblem problem{.options = task.training,
                     .class_name = trained.name,
                     .members = std::move(members),
                     .particles = daemon.ReadParticles(trained.distinct_count),
                     .stepping = task.stepping,
                     .checkpoint = daemon.ReadCheckpoint()};
  for (const std::size_t rival : trained.rivals)
    problem.rivals.push_back(
        daemon.ReadFeatures(encoder.RowShape(), {rival, RivalSampleSize(trained.rivals.size())}));
  if (IsBackbone(encoder.architecture)) problem.spoiled = daemon.ReadSpoiled(encoder.RowShape());
  return FitWithCheckpoints(daemon, task.checkpoint_seconds,
                            std::bind_front(FitClass, std::cref(problem), device));
}

FittedClass TrainScreened(DaemonLink& daemon, const TaskBrief& task, Features members,
                          const DraftOutline& outline, const Device& device) {
  const ScreenedProblem problem{
      .options = task.training,
      .members = UnderLeaders(std::move(members), outline.leaders),
      .around = SurroundingsOf(daemon, task, outline, device),
      .rival_samples = RivalSamplesOf(daemon, task, outline, RivalSampleSize(task.own_class.rivals.size())),
      .pack = [&](std::size_t count) { return daemon.ReadParticles(count); },
      .stepping = task.stepping,
      .checkpoint = daemon.ReadCheckpoint(),
      .regions = task.training.encoder.details ? daemon.ReadRegions() : std::vector<Regions>()};
  return FitWithCheckpoints(daemon, task.checkpoint_seconds,
                            std::bind_front(FitScreened, std::cref(problem), device));
}

Work MakeFitWork() {
  return [shared = Shared<DraftOutline>()](DaemonLink& daemon, const TaskBrief& task, const Device& device) {
    const EncoderSpec& encoder = task.training.encoder;
    const auto read_outline = [&] { return std::make_unique<DraftOutline>(daemon, encoder.RowShape()); };
    Features members = daemon.ReadFeatures(encoder.RowShape(), {task.own_class.number});
    TaskOutcome outcome;
    for (const InputHash& hash : members.hashes()) outcome.inputs.push_back({hash});
    FittedClass fitted = encoder.IsScreened() ? TrainScreened(daemon, task, std::move(members),
                                                              shared.Get(read_outline), device)
                                              : TrainAsGiven(daemon, task, std::move(members), device);
    outcome.weights = std::move(fitted.weights);
    for (std::size_t i = 0; i < fitted.results.size(); ++i)
      outcome.inputs[i].results = std::move(fitted.results[i]);
    if (fitted.outlier_threshold) outcome.numbers[kThreshold] = *fitted.outlier_threshold;
    if (fitted.has_collapsed) outcome.numbers[kCollapsed] = 1;
    return outcome;
  };
}

}  // namespace

Stage FitStage() { return {"fit", RunFit, MakeFitWork}; }

}  // namespace hack
