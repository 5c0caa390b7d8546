// Finds the pictures that are copies of each other, in any classes. With a backbone a worker looks for edited
// ones too. Without one, only resized and recompressed ones are sought, which is too little work to send out.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/copies/groups.h"
#include "server/jobs/job_run.h"
#include "server/stages/stages.h"
#include "server/worker/daemon_link.h"

namespace hack {
namespace {

constexpr const char* kRetaken = "retaken";

struct CopySearch {
  std::span<const StoredPicture> pictures;
  const Features* backbone_rows = nullptr;
  int threads = 1;
  std::function<std::vector<std::string>(std::span<const std::int64_t> ids)> read_thumbnails;
  std::function<void(double)> report;
  std::function<void(const PicturePair&, const Likeness&)> on_retake;  // as in Comparer
};

std::vector<CopyLink> FindCopies(const CopySearch& search) {
  std::vector<ListedPicture> listed;
  std::vector<Sketch> sketches;
  for (const StoredPicture& picture : search.pictures) {
    listed.push_back({picture.hash, picture.longest_side});
    sketches.push_back(picture.sketch);
  }
  const auto read_thumbnails = [&](std::span<const std::uint32_t> places) {
    std::vector<std::int64_t> ids(places.size());
    std::ranges::transform(places, ids.begin(),
                           [&](std::uint32_t place) { return search.pictures[place].id; });
    return search.read_thumbnails(ids);
  };
  const bool seeks_edits = search.backbone_rows != nullptr;
  const Candidates candidates = seeks_edits ? CandidatesByFeatures(sketches, *search.backbone_rows)
                                            : CandidatesByCode(std::move(sketches));
  return GroupCopies(
      listed, candidates,
      {read_thumbnails, seeks_edits ? Edits::kSeek : Edits::kIgnore, search.threads, search.on_retake},
      search.report);
}

// Those find each other's patches, so they seem less odd than a part that is seen for the first time.
void WarnOfRetakes(const JobLog& log, const TaskOutcome& found, std::size_t pictures) {
  const auto retaken = found.numbers.find(kRetaken);
  if (retaken == found.numbers.end() || 5 * retaken->second < static_cast<double>(pictures)) return;
  log.Write(
      Severity::kWarning,
      fmt::format(
          "{} of {} pictures are so like another that they may be two shots of one part. If they are, parts "
          "that the "
          "model has never seen will raise more false alarms than these do; train on one shot of each part",
          retaken->second, pictures));
}

void RunCopies(JobRun& job) {
  if (job.draft().planned) return;
  CopyStore& store = job.store().copies();
  const auto pictures = std::make_shared<const std::vector<StoredPicture>>(store.Pictures(job.draft()));
  if (pictures->size() < 2) return;
  const auto save = [&store, log = job.log(), draft = job.shared_draft(),
                     pictures](const TaskOutcome& found) {
    store.Save(*draft, *pictures, found.copies);
    WarnOfRetakes(log, found, pictures->size());
  };
  if (IsBackbone(job.draft().settings.training.encoder.architecture)) {
    return job.Execute(
        {.tasks = {{.key = "copies", .save = save}}, .threads = job.capacity().resources.cores});
  }
  save({.copies = FindCopies(
            {.pictures = *pictures,
             .read_thumbnails =
                 [&](std::span<const std::int64_t> ids) { return store.Thumbnails(job.draft(), ids); },
             .report = [&](double /*fraction*/) { CheckNotStopped(job.stop()); }})});
}

TaskOutcome FindEditedCopies(DaemonLink& daemon, const TaskBrief& task, const Device& /*device*/) {
  Features rows(task.training.encoder.RowShape());
  const std::vector<StoredPicture> pictures = daemon.ReadPictures(rows);
  CopySearch search{
      .pictures = pictures,
      .backbone_rows = &rows,
      .threads = task.threads,
      .read_thumbnails = [&](std::span<const std::int64_t> ids) { return daemon.ReadThumbnails(ids); },
      .report = [&](double fraction) { daemon.Report(fraction); }};
  if (!task.training.encoder.details) return {.copies = FindCopies(search)};

  // Parts on a line look alike, and each needs the others to be compared with.
  std::set<std::uint32_t> retaken;
  search.on_retake = [&](const PicturePair& pair, const Likeness& likeness) {
    constexpr double kMostLevelOfOnePart = 0.45;  // two parts that are alike differ by more
    if (likeness.level < kMostLevelOfOnePart) retaken.insert({pair.first, pair.second});
  };
  TaskOutcome outcome{.copies = FindCopies(search)};
  DissolveFixedViews(outcome.copies);
  outcome.numbers[kRetaken] = static_cast<double>(retaken.size());
  return outcome;
}

}  // namespace

Stage CopiesStage() {
  return {"copies", RunCopies, [] { return Work(FindEditedCopies); }};
}

}  // namespace hack
