// Chooses the job's settings. A worker first looks at a sample for what the store cannot tell: whether small
// images are grey, where a sensor's values lie, and for --details the usual size.

#include <fmt/format.h>

#include <cmath>
#include <mutex>

#include "core/imaging/decode.h"
#include "server/jobs/job_run.h"
#include "server/jobs/settings.h"
#include "server/stages/feature_tasks.h"
#include "server/stages/stages.h"
#include "server/worker/daemon_link.h"

namespace hack {
namespace {

using Numbers = std::map<std::string, double>;

// A glimpse travels as numbers named "FILE.FIELD".
void PutGlimpse(const Glimpse& glimpse, Numbers& numbers) {
  const auto put = [&](std::string_view field, auto value) {
    numbers[fmt::format("{}.{}", glimpse.file_id, field)] = static_cast<double>(value);
  };
  put("grey", glimpse.is_grey);
  put("bands", glimpse.bands);
  put("deep", glimpse.is_deep);
  put("pages", glimpse.has_more_pages);
  put("alpha", glimpse.alpha_may_be_band);
  put("width", glimpse.size.width);
  put("height", glimpse.size.height);
  if (!glimpse.extent) return;
  put("words", glimpse.extent->is_words);
  put("low", glimpse.extent->low);
  put("high", glimpse.extent->high);
  put("widened", glimpse.extent->is_widened);
}

std::vector<Glimpse> GlimpsesIn(const Numbers& numbers, const std::vector<StoredFile>& sample) {
  std::vector<Glimpse> glimpses;
  for (const StoredFile& file : sample) {
    const auto name = [&](std::string_view field) { return fmt::format("{}.{}", file.id, field); };
    const auto get = [&](std::string_view field) { return numbers.at(name(field)); };
    if (!numbers.contains(name("grey"))) continue;
    Glimpse& glimpse =
        glimpses.emplace_back(Glimpse{file.id, get("grey") != 0, static_cast<int>(get("bands")),
                                      get("deep") != 0, get("pages") != 0, get("alpha") != 0});
    glimpse.size = {std::llround(get("width")), std::llround(get("height"))};
    if (numbers.contains(name("low")))
      glimpse.extent = {get("words") != 0, get("low"), get("high"), get("widened") != 0};
  }
  return glimpses;
}

void RunSurvey(JobRun& job) {
  if (job.has_draft()) return;
  const auto look_at = [&](const std::vector<StoredFile>& sample) {
    struct Seen {
      std::mutex mutex;
      std::vector<Glimpse> glimpses;
    };
    const auto seen = std::make_shared<Seen>();
    const auto save = [seen, sample](const TaskOutcome& found) {
      const std::scoped_lock lock(seen->mutex);
      seen->glimpses = GlimpsesIn(found.numbers, sample);
    };
    job.Execute({.tasks = {{.key = "survey", .files = [sample] { return sample; }, .save = save}},
                 .bytes = DecodingWorkerBytes(job),
                 .bands = job.record().options.bands});
    const std::scoped_lock lock(seen->mutex);
    return seen->glimpses;
  };
  job.CreateDraft(ChooseSettings(job.store(), job.record(), job.capacity(), job.log(), look_at));
}

Glimpse GlimpseOf(const SentFile& file, const std::vector<int>& bands) {
  const ImageHeader header = ReadImageHeader(file.content, UINT64_MAX);
  Glimpse glimpse{
      .file_id = file.id,
      .bands = static_cast<int>(header.bands),
      .is_deep = header.sample_bytes > 1,
      .has_more_pages = header.has_more_pages,
      .alpha_may_be_band = header.alpha_may_be_band,
      .size = {static_cast<std::int64_t>(header.width), static_cast<std::int64_t>(header.height)}};
  if (glimpse.is_deep) glimpse.extent = MeasureExtent(file.content, header, bands);
  if (std::cmp_greater(std::max(header.width, header.height), kSmallSide)) return glimpse;
  Rendering own{.bands = bands};  // its colours show in any range that holds its values
  if (glimpse.extent) own.words = own.numbers = ChooseRange({&*glimpse.extent, 1});
  glimpse.is_grey = LooksGrey(DecodeImage(file.content, header, {.channels = 3, .side = 32}, own));
  return glimpse;
}

TaskOutcome LookAtSample(DaemonLink& daemon, const TaskBrief& task, const Device& /*device*/) {
  TaskOutcome outcome;
  daemon.ForEachFile([&](const SentFile& file) {
    try {
      PutGlimpse(GlimpseOf(file, task.training.encoder.rendering.bands), outcome.numbers);
    } catch (const Error&) {
      return;  // the features stage lists it
    }
  });
  return outcome;
}

}  // namespace

Stage SurveyStage() {
  return {"survey", RunSurvey, [] { return Work(LookAtSample); }};
}

}  // namespace hack
