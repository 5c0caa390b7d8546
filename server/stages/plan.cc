// Lists the files that cannot be used, and gives each class its rivals. It
// fails the job if there is nothing to train, or if a strict job would skip a file.

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/imaging/decode.h"
#include "core/neighbours/class_means.h"
#include "core/scoring/bank.h"
#include "core/screening/topic.h"
#include "server/jobs/job_run.h"
#include "server/jobs/settings.h"
#include "server/stages/stages.h"

namespace hack {
namespace {

constexpr std::size_t kFewImages = 30;

// "'a', 'b' and 3 more"
std::string Listed(std::span<const std::string> names) {
  constexpr std::size_t kMostNamed = 8;
  const std::string listed =
      fmt::format("'{}'", fmt::join(names.first(std::min(names.size(), kMostNamed)), "', '"));
  return names.size() > kMostNamed ? fmt::format("{} and {} more", listed, names.size() - kMostNamed)
                                   : listed;
}

std::string FirstSkip(Store& store, const Draft& draft) {
  const SkipRecord skip = store.models().Skips(draft.id, {.size = 1}).at(0);
  return fmt::format("'{}': {}", skip.path, skip.reason);
}

// How far apart a class's images lie, as a share of what unrelated ones do.
double VarietyOf(const Features& sample, const EncoderSpec& encoder) {
  constexpr std::size_t kFewestToTell = 8;
  return sample.size() < kFewestToTell ? 1 : ExtentOf(sample, 0.5) / encoder.Unrelated();
}

// Parts from one line lie far closer together than most photos of one kind of thing do. Those that vary as
// much as photos of trousers are told by their cameras, which are mostly grey.
bool LooksLikeParts(Store& store, const Draft& draft, double variety) {
  constexpr double kPlainlyParts = 0.17;
  constexpr double kPerhapsParts = 0.35;
  constexpr std::size_t kLookedAt = 16;
  if (variety < kPlainlyParts || variety > kPerhapsParts) return variety < kPlainlyParts;
  std::vector<std::int64_t> ids;
  for (const StoredPicture& picture : store.copies().Pictures(draft)) {
    if (ids.size() < kLookedAt) ids.push_back(picture.id);
  }
  const auto grey =
      std::ranges::count_if(store.copies().Thumbnails(draft, ids), [](const std::string& thumbnail) {
        return !thumbnail.empty() && LooksGrey(DecodeImage(thumbnail, ReadImageHeader(thumbnail, UINT64_MAX),
                                                           {.channels = 3, .side = 32}));
      });
  return 2 * grey > std::ssize(ids);
}

void PlanClasses(Store& store, const Draft& draft, const JobLog& log, const std::stop_token& stop) {
  const ModelSettings& settings = draft.settings;
  if (const std::int64_t skipped = store.drafts().StartPlan(draft); skipped > 0 && settings.strict) {
    throw Error(ErrorCode::kConflict,
                fmt::format("--strict allows no skipped files, and there are {}, such as {}", skipped,
                            FirstSkip(store, draft)));
  }

  const EncoderSpec& encoder = settings.training.encoder;
  const bool anchored = encoder.recipe == Recipe::kAnchored;
  const std::set<std::string> chosen(settings.classes.begin(), settings.classes.end());
  ClassMeans means;
  std::vector<DraftClass> wanted;
  std::vector<std::string> empty;
  std::vector<std::string> small;
  const bool could_have_details =
      encoder.IsScreened() && HasPatches(encoder.architecture) && !encoder.details;
  double variety = 0;
  std::size_t number = 0;
  for (const DatasetClassRecord& listed : ClassesToPlan(store, draft.dataset_id, encoder)) {
    CheckNotStopped(stop);
    const bool is_wanted = chosen.empty() || chosen.contains(listed.name);
    const DraftClass planned{number, listed.name, store.drafts().CollectInputs(draft, number, listed.name)};
    if (planned.distinct_count == 0) {
      if (is_wanted) empty.push_back(planned.name);
      continue;
    }
    const Features bank = store.drafts().ReadInputs(draft, number++, std::nullopt, encoder.BankSize(0));
    const std::vector<float> mean = SteadyMean(bank);
    means.Add(mean);
    store.drafts().AddClass(draft, planned, is_wanted, mean,
                            anchored && !encoder.IsScreened() ? SaveBank(bank) : "");
    if (is_wanted) wanted.push_back(planned);
    if (is_wanted && could_have_details) variety = std::max(variety, VarietyOf(bank, encoder));
    if (is_wanted && planned.distinct_count < kFewImages) small.push_back(planned.name);
  }

  if (wanted.empty())
    throw Error(ErrorCode::kConflict,
                "every image to train on was skipped, such as " + FirstSkip(store, draft));
  if (!empty.empty()) log.Write(Severity::kWarning, "left out, with no usable image: " + Listed(empty));
  if (!small.empty()) {
    log.Write(Severity::kWarning, fmt::format("a ranking of under {} distinct images says little: {}",
                                              kFewImages, Listed(small)));
  }
  if (could_have_details && LooksLikeParts(store, draft, variety)) {
    log.Write(Severity::kNotice,
              "these images look like one kind of part or scene. To find small flaws in them, such as "
              "cracks, add --details");
  }
  for (DraftClass& planned : wanted) {
    CheckNotStopped(stop);
    if (anchored) planned.rivals = means.RivalsOf(planned.number);
  }
  store.drafts().FinishPlan(draft, wanted);
}

void RunPlan(JobRun& job) {
  if (!job.draft().planned) PlanClasses(job.store(), job.draft(), job.log(), job.stop());
  job.NotePlanned();
}

}  // namespace

Stage PlanStage() { return {"plan", RunPlan}; }

}  // namespace hack
