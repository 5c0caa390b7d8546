#include "server/jobs/job_run.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "proto/wire/text.h"
#include "server/inputs/preprocessing.h"
#include "server/jobs/plan.h"

namespace hack {
namespace {

// LeNet suits a data set in which nearly all images are small and grey.
constexpr double kNearlyAll = 0.9;
constexpr int kSmallSide = 64;
constexpr int kSurveySize = 256;

// A features task ends at whichever it reaches first.
constexpr std::int64_t kTaskFiles = 4096;
constexpr std::int64_t kTaskFileBytes = 32 << 20;
constexpr std::int64_t kTaskRowBytes = 8 << 20;
// Enough for the libraries and a 100-megapixel photograph.
constexpr std::uint64_t kFeaturesWorkerBytes = std::uint64_t{1} << 30;

}  // namespace

JobRun::JobRun(Store& store, LocalExecutor& executor, const Capacity& capacity, JobRecord job,
               std::stop_token stop)
    : store_(store),
      executor_(executor),
      capacity_(capacity),
      job_(std::move(job)),
      log_(store.jobs(), job_.id),
      stop_(std::move(stop)) {}

void JobRun::Run() {
  const std::optional<Draft> earlier = store_.drafts().Find(job_);
  draft_ = std::make_shared<const Draft>(earlier ? *earlier : store_.drafts().Create(job_, ChooseSettings()));
  if (!draft_->planned) {
    RunFeatures();
    PlanClasses(store_, *draft_, log_, stop_);
  }
  RunFit();
  if (const auto version = store_.drafts().Publish(*draft_, job_)) {
    spdlog::info("job {}: finished model {}@{}", job_.id, Printable(job_.model.id), *version);
  }
}

Architecture JobRun::ChooseEncoder() {
  if (job_.options.encoder) return *job_.options.encoder;
  double share = store_.features().ShareNoLargerThan(job_.dataset_id, kSmallSide);
  if (share >= kNearlyAll) {
    // Headers cannot tell this: grey pictures are often saved as colour.
    const SurveyTask survey{store_.features().SampleNoLargerThan(job_.dataset_id, kSmallSide, kSurveySize)};
    executor_.Run({.job_id = job_.id, .name = "survey", .tasks = {{survey}}}, log_, stop_);
    share *= executor_.board().GreyShare();
  }
  const bool small_and_grey = share >= kNearlyAll;
  const Architecture encoder = small_and_grey ? Architecture::kLeNet : Architecture::kResNet20;
  log_.Write(Severity::kNotice, fmt::format("using encoder {}, since the images are {}", NameOf(encoder),
                                            small_and_grey ? "small and grey" : "large or in colour"));
  return encoder;
}

ModelSettings JobRun::ChooseSettings() {
  const JobOptions& options = job_.options;
  const Architecture architecture = ChooseEncoder();
  const TrainingOptions training{
      .encoder = {options.recipe, architecture, InputShape(architecture, options.size)},
      .schedule = ScheduleFor(options.recipe, options.schedule),
      .seed = options.seed};
  const std::set<std::string> chosen(options.classes.begin(), options.classes.end());
  std::size_t classes = 0;
  std::int64_t largest = 0;
  for (const DatasetClassRecord& listed : store_.datasets().Classes(job_.dataset_id, {})) {
    if (!chosen.empty() && !chosen.contains(listed.name)) continue;
    ++classes;
    largest = std::max(largest, listed.image_count);
  }
  return {.training = training,
          .classes = options.classes,
          .strict = options.strict,
          .preprocessing = PreprocessingName(training.encoder),
          .device = capacity_.device.Name(),
          .threads = capacity_.ThreadsPerClass(classes, TrainingBytes(training, largest))};
}

void JobRun::RunFeatures() {
  const ModelSettings& settings = draft_->settings;
  const auto row_bytes = static_cast<std::int64_t>(settings.training.encoder.shape.RowBytes());
  const std::int64_t most_files = std::min(kTaskFiles, kTaskRowBytes / row_bytes);
  Stage stage{.job_id = job_.id, .name = "features", .workers = capacity_.Workers(1, kFeaturesWorkerBytes)};
  std::int64_t total = 0;
  for (std::int64_t after = 0;;) {
    CheckNotStopped(stop_);
    FeaturesTask task{.draft = draft_, .range = {after, after}};
    std::int64_t bytes = 0;
    for (const StoredFile& file :
         store_.features().Missing(job_.dataset_id, settings.preprocessing, {after}, most_files)) {
      after = task.range.last = file.id;
      ++task.file_count;
      if ((bytes += file.size) >= kTaskFileBytes) break;
    }
    if (task.file_count == 0) break;
    total += task.file_count;
    stage.tasks.push_back({task, static_cast<double>(task.file_count)});
  }
  if (total == 0) return;
  log_.Write(Severity::kDetail, fmt::format("features: {} new files, as {}", total, settings.preprocessing));
  executor_.Run(std::move(stage), log_, stop_);
}

void JobRun::RunFit() {
  const ModelSettings& settings = draft_->settings;
  const std::vector<DraftClass> classes = store_.drafts().Untrained(*draft_);
  if (classes.empty()) return;
  const std::uint64_t bytes = TrainingBytes(settings.training, classes.front().distinct_count);
  if (!capacity_.device.cuda && bytes > capacity_.allowance.memory) {
    throw Error(ErrorKind::kExhausted,
                fmt::format("class '{}' needs about {} MiB to train, and the daemon is allowed {} MiB; lower "
                            "--batch-size or --size",
                            classes.front().name, bytes >> 20, capacity_.allowance.memory >> 20));
  }
  Stage stage{.job_id = job_.id,
              .name = "fit",
              .workers = capacity_.Workers(settings.threads, bytes),
              .threads = settings.threads};
  for (const DraftClass& untrained : classes) {
    const auto images = static_cast<double>(untrained.distinct_count);
    stage.tasks.push_back({FitTask{draft_, untrained},
                           images * settings.training.schedule.EpochsFor(untrained.distinct_count)});
  }
  log_.Write(Severity::kDetail,
             fmt::format("fit: {} to train on {}, {} at a time; threads for each: {}", classes.size(),
                         capacity_.device.Name(), std::min<std::size_t>(stage.workers, classes.size()),
                         stage.threads));
  executor_.Run(std::move(stage), log_, stop_);
}

}  // namespace hack
