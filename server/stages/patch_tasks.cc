#include "server/stages/patch_tasks.h"

#include <fmt/format.h>

#include "server/inputs/preprocessing.h"
#include "server/stages/feature_tasks.h"

namespace hack {
namespace {

// Regions travel as numbers named "FILE.oddest" and "FILE.usual".
constexpr std::string_view kOddestSuffix = ".oddest";

std::string UsualRegionName(std::int64_t file_id) { return fmt::format("{}.usual", file_id); }

}  // namespace

std::int64_t UsualTiles(const EncoderSpec& encoder) {
  const DetailSpec details = encoder.details.value_or(DetailSpec());
  return TilesFor({details.shorter, details.longer}, details, encoder.size).total();
}

Workload PatchWorkload(JobRun& job) {
  const EncoderSpec& encoder = job.draft().settings.training.encoder;
  return {.bytes = DecodingWorkerBytes(job) + LargeBackboneBytes(encoder),
          .runs_networks = true,
          .backbone = job.BackboneWeights()};
}

void SaveRegions(Store& store, const Draft& draft, std::size_t number, const TaskOutcome& outcome) {
  if (!outcome.files.empty()) {
    const FileFeatures& failed = outcome.files.front();
    throw Error(ErrorCode::kConflict,
                fmt::format("--details reads each file again, and could not read '{}': {}",
                            store.details().PathOf(draft, failed.file_id), failed.failure));
  }
  std::map<std::int64_t, Regions> regions;
  for (const auto& [name, value] : outcome.numbers) {
    if (!name.ends_with(kOddestSuffix)) continue;
    const std::int64_t file_id = std::stoll(name);
    regions[file_id] = {value, outcome.numbers.at(UsualRegionName(file_id))};
  }
  store.details().SaveRegions(draft, number, regions);
}

void PutRegions(std::int64_t file_id, const Regions& regions, TaskOutcome& outcome) {
  outcome.numbers[fmt::format("{}{}", file_id, kOddestSuffix)] = regions.oddest;
  outcome.numbers[UsualRegionName(file_id)] = regions.usual;
}

PatchReader::PatchReader(DaemonLink& daemon, const TaskBrief& task, const Device& device)
    : encoder(task.training.encoder),
      backbone(encoder, daemon.ReadBackbone(), device, task.stepping.parts),
      leaders(daemon.ReadLeaders()) {}

PatchReader::Picture PatchReader::Read(std::string_view file) const {
  const PreparedInput whole = Prepare(file, encoder);
  const auto leader = leaders.find(whole.hash);
  return {leader == leaders.end() ? whole.hash : leader->second,
          backbone.PatchesOf(TilesOf(file, encoder, &whole))};
}

}  // namespace hack
