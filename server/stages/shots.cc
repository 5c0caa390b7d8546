// Checks the pictures that format 1 cached, which have no shot. They are decoded again, but do not go through
// the backbone. One that was misread leaves the cache, and the others get their shot.

#include <fmt/format.h>

#include "server/inputs/preprocessing.h"
#include "server/stages/feature_tasks.h"
#include "server/stages/stages.h"
#include "server/worker/daemon_link.h"

namespace hack {
namespace {

constexpr std::int64_t kShotTaskFiles = 1024;

void RunShots(JobRun& job) {
  const Draft& draft = job.draft();
  if (draft.planned || draft.settings.training.encoder.InputShape().IsVector()) return;
  const std::string& preprocessing = draft.settings.preprocessing;
  std::vector<Task> tasks;
  std::size_t total = 0;
  for (std::int64_t after = 0;;) {
    CheckNotStopped(job.stop());
    std::vector<StoredFile> files =
        job.store().features().WithoutShots(draft.dataset_id, preprocessing, after, kShotTaskFiles);
    if (files.empty()) break;
    tasks.emplace_back(FeatureTask(job.store(), files, preprocessing)).files = [files] { return files; };
    total += files.size();
    after = files.back().id;
  }
  if (tasks.empty()) return;
  job.log().Write(Severity::kDetail, fmt::format("shots: {} cached files to measure", total));
  const std::uint64_t bytes = DecodingWorkerBytes(job);
  job.Execute({.tasks = std::move(tasks), .side_by_side = job.capacity().Workers(1, bytes), .bytes = bytes});
}

// A file that is gone keeps its features, and is left without a shot.
TaskOutcome MeasureShots(DaemonLink& daemon, const TaskBrief& task, const Device& /*device*/) {
  TaskOutcome outcome;
  daemon.ForEachFile([&](const SentFile& sent) {
    FileFeatures& file =
        outcome.files.emplace_back(FileFeatures{.file_id = sent.id, .failure = std::string(sent.failure)});
    if (!file.failure.empty()) return;
    try {
      Shot shot;
      const InputHash hash = Prepare(sent.content, task.training.encoder, nullptr, &shot).hash;
      file.input_hash.assign(hash.begin(), hash.end());
      file.shot = PackShot(shot);
    } catch (const Error& error) {
      file.failure = error.what();
      if (error.code() == ErrorCode::kInvalid) file.input_hash.assign(sizeof(InputHash), '\0');
    }
  });
  return outcome;
}

}  // namespace

Stage ShotsStage() {
  return {"shots", RunShots, [] { return Work(MeasureShots); }};
}

}  // namespace hack
