// Takes spoiled images through the backbone. That is too slow to do for each class, so all classes share one
// pool. Only the first edition of the anchored recipe has use for it, as in a job that an older hackd began.

#include <fmt/format.h>

#include <algorithm>

#include "server/stages/feature_tasks.h"
#include "server/stages/stages.h"

namespace hack {
namespace {

void RunNegatives(JobRun& job) {
  const Draft& draft = job.draft();
  const EncoderSpec& encoder = draft.settings.training.encoder;
  if (!IsBackbone(encoder.architecture) || encoder.recipe != Recipe::kAnchored || encoder.IsScreened())
    return;
  const std::vector<StoredFile> pool = job.store().drafts().FilesToSpoil(draft);
  std::vector<Task> tasks;
  for (auto begin = pool.begin(); begin != pool.end();) {
    std::vector files(begin,
                      begin + std::min<std::int64_t>(BackboneTaskFiles(job.capacity(), std::ssize(pool)),
                                                     pool.end() - begin));
    tasks.emplace_back(FeatureTask(job.store(), files, draft.SpoiledPreprocessing())).files = [files] {
      return files;
    };
    begin += std::ssize(files);
  }
  job.log().Write(Severity::kDetail, fmt::format("negatives: {} new spoiled images", pool.size()));
  ExecuteFeatureTasks(job, std::move(tasks));
  job.store().drafts().CollectSpoiled(draft);
}

}  // namespace

Stage NegativesStage() {
  return {"negatives", RunNegatives, [] { return MakeFeatureWork(Spoiling::kYes); }};
}

}  // namespace hack
