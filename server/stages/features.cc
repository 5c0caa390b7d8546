// Decodes each file that the cache lacks, makes its thumbnail, measures its shot, and takes it through the
// backbone if there is one.

#include <fmt/format.h>

#include <algorithm>

#include "server/stages/feature_tasks.h"
#include "server/stages/forecast.h"
#include "server/stages/stages.h"

namespace hack {
namespace {

// With no backbone, a task ends at whichever it reaches first.
constexpr std::int64_t kTaskFiles = 4096;
constexpr std::int64_t kTaskFileBytes = 32 << 20;
constexpr std::int64_t kTaskRowBytes = 8 << 20;

std::vector<StoredFile> NextFiles(JobRun& job, std::int64_t images, std::int64_t after) {
  const ModelSettings& settings = job.draft().settings;
  const EncoderSpec& encoder = settings.training.encoder;
  const auto row_bytes = static_cast<std::int64_t>(encoder.RowShape().RowBytes());
  const bool has_backbone = IsBackbone(encoder.architecture);
  const std::int64_t most = has_backbone ? BackboneTaskFiles(job.capacity(), images)
                                         : std::min(kTaskFiles, kTaskRowBytes / row_bytes);
  std::vector<StoredFile> files =
      job.store().features().Missing(job.draft().dataset_id, settings.preprocessing, {after}, most);
  if (has_backbone) return files;
  std::size_t count = 0;
  for (std::int64_t bytes = 0; count < files.size() && bytes < kTaskFileBytes;) bytes += files[count++].size;
  files.resize(count);
  return files;
}

void AddForecast(JobRun& job, std::int64_t images, std::vector<Task>& tasks) {
  const auto forecast =
      std::make_shared<Forecast>(ForecastJob{job.draft().settings.training.encoder, job.capacity().device(),
                                             job.capacity().resources.cores, images});
  for (Task& task : tasks) {
    task.save = [save = std::move(task.save), forecast, &job](TaskOutcome made) {
      save(std::move(made));
      if (const auto words = forecast->Note(job.Fraction(), std::chrono::steady_clock::now()))
        job.log().Write(Severity::kNotice, *words);
    };
  }
}

void RunFeatures(JobRun& job) {
  const Draft& draft = job.draft();
  if (draft.planned) return;
  FeatureStore& cache = job.store().features();
  const std::string& preprocessing = draft.settings.preprocessing;
  cache.ForgetUnusable(draft.dataset_id, preprocessing, draft.SpoiledPreprocessing());
  std::vector<Task> tasks;
  std::size_t total = 0;
  const std::int64_t images = cache.ImageCount(draft.dataset_id);
  for (std::int64_t after = 0;;) {
    CheckNotStopped(job.stop());
    const std::vector<StoredFile> files = NextFiles(job, images, after);
    if (files.empty()) break;
    const FileRange range{after, files.back().id};
    tasks.emplace_back(FeatureTask(job.store(), files, preprocessing)).files =
        [&cache, dataset_id = draft.dataset_id, preprocessing, range] {
          return cache.Missing(dataset_id, preprocessing, range, INT64_MAX);
        };
    total += files.size();
    after = range.last;
  }
  job.log().Write(Severity::kDetail, fmt::format("features: {} new files, as {}", total, preprocessing));
  if (IsBackbone(draft.settings.training.encoder.architecture)) AddForecast(job, images, tasks);
  ExecuteFeatureTasks(job, std::move(tasks));
}

}  // namespace

Stage FeaturesStage() {
  return {"features", RunFeatures, [] { return MakeFeatureWork(Spoiling::kNo); }};
}

}  // namespace hack
