// With --false-alarm, sets each class's threshold from the held-out norms of its good images.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/analysis/findings.h"
#include "core/analysis/threshold.h"
#include "core/evidence/yardstick.h"
#include "core/screening/held_out.h"
#include "core/screening/screened_fit.h"
#include "server/jobs/job_run.h"
#include "server/stages/stages.h"

namespace hack {
namespace {

// A class that expects fewer false alarms than this among its own images takes the whole model's threshold.
constexpr double kFewestAlarms = 10;

// An image whose label is doubted counts by the chance that it is right after all.
std::vector<HeldOutNorm> GoodNorms(JobRun& job, std::size_t number) {
  ScreeningStore& screening = job.store().screening();
  std::vector<InputResults> members = screening.ResultsOf(job.draft(), number);
  const std::vector<float> held_out =
      HeldOutNormsIn(screening.WeightsOf(job.draft(), number), members.size());
  std::vector<HeldOutNorm> norms;
  for (std::size_t i = 0; i < members.size(); ++i) {
    auto& [hash, results] = members[i];
    for (const Finding harmless : {Finding::kMislabelled, Finding::kRareGroup}) Remove(results, harmless);
    if (results.findings.empty() && results.region_norm.value_or(0) < kPlainDefectNorm &&
        IsHeldOut(job.draft().settings.training, hash))
      norms.push_back({held_out[i], results.label_quality.value_or(1)});
  }
  return norms;
}

double SharedThreshold(const JobRun& job, const std::vector<HeldOutNorm>& all, double rate) {
  if (const std::optional<double> threshold = FalseAlarmThreshold(all, rate)) return *threshold;
  job.log().Write(
      Severity::kWarning,
      fmt::format("--false-alarm {} takes at least {} held-out good images, and there are {}; the threshold "
                  "lies beyond them all, and the true rate may be higher",
                  rate, std::ceil(1 / rate), all.size()));
  double threshold = kOutlierNorm;
  for (const HeldOutNorm& image : all) threshold = std::max(threshold, image.norm);
  return threshold;
}

void RunAlarms(JobRun& job) {
  const std::optional<double> rate = job.draft().settings.training.false_alarm;
  if (!rate) return;
  ScreeningStore& screening = job.store().screening();
  std::vector<HeldOutNorm> all;
  std::vector<std::size_t> small;
  for (const ClassInPlay& listed : screening.Classes(job.draft())) {
    CheckNotStopped(job.stop());
    if (!listed.is_wanted) continue;
    const std::vector<HeldOutNorm> norms = GoodNorms(job, listed.number);
    all.insert(all.end(), norms.begin(), norms.end());
    const std::optional<double> own = FalseAlarmThreshold(norms, *rate);
    if (own && *rate * static_cast<double>(norms.size()) >= kFewestAlarms) {
      screening.SetThreshold(job.draft(), listed.number, *own);
    } else {
      small.push_back(listed.number);
    }
  }
  if (small.empty()) return;
  const double shared = SharedThreshold(job, all, *rate);
  for (const std::size_t number : small) screening.SetThreshold(job.draft(), number, shared);
}

}  // namespace

Stage AlarmsStage() { return {"alarms", RunAlarms}; }

}  // namespace hack
