#include "server/jobs/job_run.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "proto/wire/text.h"
#include "server/jobs/plan.h"
#include "server/jobs/settings.h"

namespace hack {
namespace {

// A features task ends at whichever it reaches first. A backbone's are short, to keep all workers busy.
constexpr std::int64_t kTaskFiles = 4096;
constexpr std::int64_t kBackboneTaskFiles = 64;
constexpr std::int64_t kTaskFileBytes = 32 << 20;
constexpr std::int64_t kTaskRowBytes = 8 << 20;
// Enough for the libraries, a backbone and a 100-megapixel photograph.
constexpr std::uint64_t kFeaturesWorkerBytes = std::uint64_t{1} << 30;

// After a restart the files may be divided differently, and a key then matches only the very same ones.
std::string KeyOf(std::span<const StoredFile> files) {
  std::string ids;
  for (const StoredFile& file : files) ids += std::to_string(file.id) + ",";
  return fmt::format("{:02x}", fmt::join(Sha256(ids) | std::views::take(8), ""));
}

}  // namespace

JobRun::JobRun(const JobContext& context, JobRecord job, std::stop_token stop)
    : context_(context),
      store_(context.store),
      job_(std::move(job)),
      log_(store_.jobs(), job_.id),
      stop_(std::move(stop)) {}

bool JobRun::Run() {
  const auto survey = [this](const SurveyTask& task) {
    RunStage({.name = "survey", .tasks = {{task, 1, "survey"}}});
    return context_.executor.board().GreyShare();
  };
  const std::optional<Draft> earlier = store_.drafts().Find(job_);
  draft_ = std::make_shared<const Draft>(
      earlier ? *earlier
              : store_.drafts().Create(job_, ChooseSettings(store_, job_, context_.capacity, log_, survey)));
  if (!draft_->planned) {
    RunFeatures();
    PlanClasses(store_, *draft_, log_, stop_);
  }
  const EncoderSpec& encoder = draft_->settings.training.encoder;
  if (IsBackbone(encoder.architecture) && encoder.recipe == Recipe::kAnchored) RunNegatives();
  RunFit();
  if (encoder.recipe == Recipe::kAnchored) RunReview();
  const std::optional<std::int64_t> version = store_.drafts().Publish(*draft_, job_);
  if (version) spdlog::info("job {}: finished model {}@{}", job_.id, Printable(job_.model.id), *version);
  return version.has_value();
}

void JobRun::RunStage(Stage stage) {
  stage.job_id = job_.id;
  if (!stage.tasks.empty()) context_.executor.Run(std::move(stage), log_, stop_);
}

std::shared_ptr<const std::string> JobRun::BackboneWeights() {
  const Architecture architecture = draft_->settings.training.encoder.architecture;
  if (weights_ || !IsBackbone(architecture)) return weights_;
  return weights_ =
             std::make_shared<const std::string>(context_.weights.Load(architecture, [this](double fraction) {
               context_.executor.board().Announce(job_.id, "download", fraction);
               return !stop_.stop_requested();
             }));
}

void JobRun::RunFeatures() {
  const ModelSettings& settings = draft_->settings;
  const EncoderSpec& encoder = settings.training.encoder;
  const auto row_bytes = static_cast<std::int64_t>(encoder.RowShape().RowBytes());
  const std::int64_t most_files =
      IsBackbone(encoder.architecture) ? kBackboneTaskFiles : std::min(kTaskFiles, kTaskRowBytes / row_bytes);
  store_.features().ForgetUnusable(job_.dataset_id, settings.preprocessing, draft_->SpoiledPreprocessing());
  Stage stage{.name = "features",
              .side_by_side = context_.capacity.Workers(1, kFeaturesWorkerBytes),
              .runs_networks = IsBackbone(encoder.architecture)};
  std::int64_t total = 0;
  for (std::int64_t after = 0;;) {
    CheckNotStopped(stop_);
    FeaturesTask task{.draft = draft_, .range = {after, after}};
    std::int64_t bytes = 0;
    const std::vector<StoredFile> files =
        store_.features().Missing(job_.dataset_id, settings.preprocessing, {after}, most_files);
    for (const StoredFile& file : files) {
      after = task.range.last = file.id;
      ++task.file_count;
      bytes += file.size;
      if (bytes >= kTaskFileBytes) break;
    }
    if (task.file_count == 0) break;
    task.backbone = BackboneWeights();
    total += task.file_count;
    stage.tasks.push_back(
        {task, static_cast<double>(task.file_count), KeyOf(std::span(files).first(task.file_count))});
  }
  log_.Write(Severity::kDetail, fmt::format("features: {} new files, as {}", total, settings.preprocessing));
  RunStage(std::move(stage));
}

// A backbone is too slow to spoil images for each class, so all classes share one pool.
void JobRun::RunNegatives() {
  const std::vector<StoredFile> files = store_.drafts().FilesToSpoil(*draft_);
  Stage stage{.name = "negatives",
              .side_by_side = context_.capacity.Workers(1, kFeaturesWorkerBytes),
              .runs_networks = true};
  for (auto begin = files.begin(); begin != files.end();) {
    const std::int64_t count = std::min<std::int64_t>(kBackboneTaskFiles, files.end() - begin);
    const FeaturesTask task{.draft = draft_,
                            .file_count = count,
                            .to_spoil = {begin, begin + count},
                            .backbone = BackboneWeights()};
    stage.tasks.push_back({task, static_cast<double>(count), KeyOf(task.to_spoil)});
    begin += count;
  }
  log_.Write(Severity::kDetail, fmt::format("negatives: {} new spoiled images", files.size()));
  RunStage(std::move(stage));
  store_.drafts().CollectSpoiled(*draft_);
  weights_.reset();
}

void JobRun::RunFit() {
  const Capacity& capacity = context_.capacity;
  const ModelSettings& settings = draft_->settings;
  const std::vector<DraftClass> classes = store_.drafts().Untrained(*draft_);
  if (classes.empty()) return;
  const std::uint64_t bytes = TrainingBytes(settings.training, classes.front().distinct_count);
  if (!capacity.device().cuda && bytes > capacity.resources.memory) {
    throw Error(
        ErrorCode::kExhausted,
        fmt::format("class '{}' needs about {} MiB to train, and is allowed {} MiB; "
                    "lower --batch-size or --size, or give hackd more memory (in a cluster, --worker-memory)",
                    classes.front().name, bytes >> 20, capacity.resources.memory >> 20));
  }
  Stage stage{.name = "fit",
              .side_by_side = capacity.Workers(settings.threads, bytes),
              .threads = settings.threads,
              .runs_networks = true};
  for (const DraftClass& untrained : classes) {
    const auto images = static_cast<double>(untrained.distinct_count);
    stage.tasks.push_back({FitTask{draft_, untrained, context_.checkpoint_seconds},
                           images * settings.training.schedule.EpochsFor(untrained.distinct_count),
                           std::to_string(untrained.number)});
  }
  log_.Write(Severity::kDetail,
             fmt::format("fit: {} to train on {}, {} at a time; threads for each: {}", classes.size(),
                         capacity.device().Name(), std::min<std::size_t>(stage.side_by_side, classes.size()),
                         stage.threads));
  RunStage(std::move(stage));
}

// Each worker holds the whole model.
void JobRun::RunReview() {
  constexpr std::uint64_t kWeightsBytes = 1 << 20;
  const std::size_t classes = store_.models().Classes(draft_->id, {}).size();
  const std::vector<DraftClass> unreviewed = store_.reviews().Unreviewed(*draft_);
  if (classes < 2 || unreviewed.empty()) return;
  const TrainingOptions& training = draft_->settings.training;
  const std::size_t largest = unreviewed.front().distinct_count;
  const std::uint64_t class_bytes =
      kWeightsBytes + std::min(largest, kBankSize) * training.encoder.RowShape().RowBytes();
  Stage stage{
      .name = "review",
      .side_by_side = context_.capacity.Workers(1, TrainingBytes(training, largest) + classes * class_bytes),
      .runs_networks = true};
  for (const DraftClass& waiting : unreviewed)
    stage.tasks.push_back({ReviewTask{draft_, waiting}, static_cast<double>(waiting.distinct_count),
                           std::to_string(waiting.number)});
  RunStage(std::move(stage));
}

}  // namespace hack
