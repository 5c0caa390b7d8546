// With --details, gives each class a bank of patches from a sample of its images, and measures the regions of
// that sample while their patches are at hand.

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <optional>

#include "core/details/bank_fit.h"
#include "core/device/threads.h"
#include "server/inputs/preprocessing.h"
#include "server/stages/crew.h"
#include "server/stages/patch_tasks.h"
#include "server/stages/shared.h"
#include "server/stages/stages.h"

namespace hack {
namespace {

// Of a task's time.
constexpr double kShareOfReading = 0.65;
constexpr double kShareOfFitting = 0.2;

Task PatchesTask(JobRun& job, const DraftClass& listed, std::int64_t most) {
  const std::int64_t count = std::min(most, static_cast<std::int64_t>(listed.distinct_count));
  return {.weight = static_cast<double>(count),
          .key = std::to_string(listed.number),
          .own_class = listed,
          .file_count = count,
          .files = [&store = job.store(), draft = job.shared_draft(), listed,
                    count] { return store.details().Sample(*draft, listed.number, count); },
          .save =
              [&store = job.store(), log = job.log(), draft = job.shared_draft(),
               listed](const TaskOutcome& made) {
                SaveRegions(store, *draft, listed.number, made);
                store.details().SaveBank(*draft, listed.number, made.weights);
                if (!made.weights.empty()) return;
                log.Write(
                    Severity::kWarning,
                    fmt::format(
                        "class '{}' has only one picture and its copies, so it is judged without --details",
                        listed.name));
              }};
}

void RunPatches(JobRun& job) {
  constexpr std::uint64_t kSampleBytes = 320 << 20;
  constexpr std::int64_t kFewestSampled = 9;
  constexpr std::int64_t kMostSampled = 2048;
  const EncoderSpec& encoder = job.draft().settings.training.encoder;
  if (!encoder.details) return;
  const std::vector<DraftClass> classes = job.store().details().WithoutBanks(job.draft());
  if (classes.empty()) return;
  const std::int64_t patches = UsualTiles(encoder) * encoder.PatchGrid() * encoder.PatchGrid();
  const auto most =
      std::clamp(static_cast<std::int64_t>(kSampledPatches) / patches, kFewestSampled, kMostSampled);
  Workload workload = PatchWorkload(job);
  for (const DraftClass& listed : classes) workload.tasks.push_back(PatchesTask(job, listed, most));
  const Capacity& capacity = job.capacity();
  workload.side_by_side =
      std::min(capacity.Workers(1, workload.bytes + kSampleBytes), static_cast<int>(classes.size()));
  workload.threads = std::max(1, capacity.Threads(workload.bytes) / workload.side_by_side);
  workload.bytes = std::min(workload.bytes * workload.threads + kSampleBytes,
                            capacity.WorkerMemory() / workload.side_by_side);
  job.Execute(std::move(workload));
}

// Takes a task's files to their codes. It holds whole patches only until they have given the projection.
class SampleReader {
 public:
  struct Sampled {
    std::int64_t file_id = 0;
    bool is_kept = false;
    PatchReader::Picture picture;
    CodedPicture coded;
  };

  SampleReader(const PatchReader& reader, int threads) : reader_(reader), crew_(threads) {}

  // A few long pictures can have far more patches than their number says, and then the rest are left out.
  void Add(const SentFile& file) {
    if (patches_ > kSampledPatches + kSampledPatches / 2 && sample_.size() > 1) return;
    if (!projection_ && patches_ >= kPatchesForProjection) Finish();
    const auto grid = static_cast<std::size_t>(reader_.encoder.PatchGrid());
    patches_ += grid * grid * TileCountsOf(file.content, reader_.encoder).total();
    crew_.Run(
        [this, &sampled = sample_.emplace_back(file.id, file.is_kept), content = std::string(file.content)] {
          sampled.picture = reader_.Read(content);
          if (projection_) sampled.coded = projection_->Code(std::exchange(sampled.picture.patches, {}), 0);
        });
  }

  // There has been at least one file.
  const Projection& Finish() {
    crew_.Finish();
    if (projection_) return *projection_;
    std::vector<Patches> all;
    all.reserve(sample_.size());
    for (Sampled& sampled : sample_) all.push_back(std::move(sampled.picture.patches));
    const Projection& projection = projection_.emplace(all);
    for (std::size_t i = 0; i < all.size(); ++i) sample_[i].coded = projection.Code(all[i], 0);
    return projection;
  }

  std::deque<Sampled>& sample() { return sample_; }

 private:
  const PatchReader& reader_;
  std::deque<Sampled> sample_;  // they stay in place as it grows
  std::size_t patches_ = 0;
  std::optional<Projection> projection_;
  Crew crew_;
};

PatchSample UnderOwners(std::deque<SampleReader::Sampled>& read) {
  PatchSample sample;
  for (SampleReader::Sampled& sampled : read) {
    const auto owner = std::ranges::find(sample.owners, sampled.picture.leader) - sample.owners.begin();
    if (owner == std::ssize(sample.owners)) sample.owners.push_back(sampled.picture.leader);
    for (Codes& codes : sampled.coded.layers) std::ranges::fill(codes.owners, owner);
    sample.pictures.push_back(std::move(sampled.coded));
    sample.is_trusted.push_back(sampled.is_kept);
  }
  return sample;
}

TaskOutcome MakePatchBank(DaemonLink& daemon, const TaskBrief& task, const PatchReader& reader,
                          const Device& device) {
  TaskOutcome outcome;
  SampleReader read(reader, task.threads);
  daemon.ForEachFile([&](const SentFile& file) {
    daemon.Report(kShareOfReading * static_cast<double>(read.sample().size()) /
                  static_cast<double>(task.file_count));
    if (!file.failure.empty())
      outcome.files.push_back({.file_id = file.id, .failure = std::string(file.failure)});
    if (outcome.files.empty()) read.Add(file);
  });
  if (!outcome.files.empty() || read.sample().empty()) return outcome;
  const Projection& projection = read.Finish();
  const PatchSample sample = UnderOwners(read.sample());
  if (sample.owners.size() < 2) return outcome;
  outcome.weights = FitPatchBank(projection, sample, device, task.threads, [&](double done) {
    daemon.Report(kShareOfReading + kShareOfFitting * done);
  });
  const auto bank =
      PatchBank::In(outcome.weights, reader.encoder.architecture.backbone().patch_width, device);
  std::vector<Regions> regions(sample.pictures.size());
  ForEachOnThreads(regions.size(), task.threads,
                   [&](std::size_t i) { regions[i] = RegionsOf(bank->Measure(sample.pictures[i])); });
  for (std::size_t i = 0; i < regions.size(); ++i) PutRegions(read.sample()[i].file_id, regions[i], outcome);
  return outcome;
}

Work MakePatchesWork() {
  return [shared = Shared<PatchReader>()](DaemonLink& daemon, const TaskBrief& task, const Device& device) {
    ConfigureCompute(1);  // each of the task's threads has a picture of its own
    return MakePatchBank(daemon, task,
                         shared.Get([&] { return std::make_unique<PatchReader>(daemon, task, device); }),
                         device);
  };
}

}  // namespace

Stage PatchesStage() { return {"patches", RunPatches, MakePatchesWork}; }

}  // namespace hack
