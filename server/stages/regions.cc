// With --details, measures each image that was not in its class's sample against the class's bank of patches.

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <deque>
#include <mutex>

#include "core/details/patch_bank.h"
#include "server/stages/crew.h"
#include "server/stages/feature_tasks.h"
#include "server/stages/patch_tasks.h"
#include "server/stages/shared.h"
#include "server/stages/stages.h"

namespace hack {
namespace {

Task RegionsTask(JobRun& job, const DraftClass& listed, const UnmeasuredFiles& found) {
  const std::int64_t count = std::ssize(found.files);
  // After a restart the files may be divided differently, and a key then matches only the very same ones.
  return {.weight = static_cast<double>(count),
          .key = fmt::format("{}-{}-{}", listed.number, absl::BytesToHexString(found.first_hash.substr(0, 8)),
                             absl::BytesToHexString(found.last_hash.substr(0, 8))),
          .own_class = listed,
          .file_count = count,
          .files = [files = found.files] { return files; },
          .save = [&store = job.store(), draft = job.shared_draft(),
                   listed](const TaskOutcome& made) { SaveRegions(store, *draft, listed.number, made); }};
}

void RunRegions(JobRun& job) {
  constexpr std::int64_t kTaskTiles = 64;
  const EncoderSpec& encoder = job.draft().settings.training.encoder;
  if (!encoder.details) return;
  DetailStore& details = job.store().details();
  const Capacity& capacity = job.capacity();
  const std::int64_t most =
      std::max<std::int64_t>(4, (capacity.device().cuda ? 8 : 1) * kTaskTiles / UsualTiles(encoder));
  std::vector<Task> tasks;
  for (const DraftClass& listed : details.WithBanks(job.draft())) {
    for (std::string from;;) {
      CheckNotStopped(job.stop());
      const UnmeasuredFiles found = details.Unmeasured(job.draft(), listed.number, from, most);
      if (found.files.empty()) break;
      tasks.push_back(RegionsTask(job, listed, found));
      from = found.last_hash + '\0';
    }
  }
  if (tasks.empty()) return;
  Workload workload = PatchWorkload(job);
  workload.tasks = std::move(tasks);
  workload.side_by_side = capacity.Workers(1, workload.bytes);
  if (capacity.device().cuda) ShareCoresOnAGpu(capacity, workload);
  job.Execute(std::move(workload));
}

// Keeps the bank of the latest class, since a class's tasks mostly come one after another. Thread-safe.
class LatestBank {
 public:
  std::shared_ptr<const PatchBank> For(DaemonLink& daemon, const TaskBrief& task, const Device& device) {
    const std::scoped_lock lock(mutex_);
    if (!bank_ || number_ != task.own_class.number)
      bank_ = PatchBank::In(daemon.ReadPatchBank(), task.training.encoder.architecture.backbone().patch_width,
                            device);
    number_ = task.own_class.number;
    return bank_;
  }

 private:
  std::mutex mutex_;  // guards the two below
  std::size_t number_ = 0;
  std::shared_ptr<const PatchBank> bank_;
};

Work MakeRegionsWork() {
  return [shared = Shared<PatchReader>(), latest = std::make_shared<LatestBank>()](
             DaemonLink& daemon, const TaskBrief& task, const Device& device) {
    ConfigureCompute(1);  // each of the task's threads has a picture of its own
    const PatchReader& reader =
        shared.Get([&] { return std::make_unique<PatchReader>(daemon, task, device); });
    const std::shared_ptr<const PatchBank> bank = latest->For(daemon, task, device);
    TaskOutcome outcome;
    std::deque<std::pair<std::int64_t, Regions>> measured;  // they stay in place as it grows
    Crew crew(task.threads);
    daemon.ForEachFile([&](const SentFile& file) {
      daemon.Report(static_cast<double>(measured.size()) / static_cast<double>(task.file_count));
      if (!file.failure.empty())
        outcome.files.push_back({.file_id = file.id, .failure = std::string(file.failure)});
      if (!outcome.files.empty()) return;
      crew.Run([&, &regions = measured.emplace_back(file.id, Regions()).second,
                content = std::string(file.content)] {
        const auto [leader, patches] = reader.Read(content);
        regions = RegionsOf(bank->Measure(patches, leader));
      });
    });
    crew.Finish();
    for (const auto& [file_id, regions] : measured) PutRegions(file_id, regions, outcome);
    return outcome;
  };
}

}  // namespace

Stage RegionsStage() { return {"regions", RunRegions, MakeRegionsWork}; }

}  // namespace hack
