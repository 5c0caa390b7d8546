#include "core/screening/screened_fit.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

#include "core/analysis/ranking.h"
#include "core/evidence/assessor.h"
#include "core/evidence/device_search.h"
#include "core/screening/held_out.h"
#include "core/screening/islands.h"
#include "core/screening/topic.h"

namespace hack {
namespace {

std::vector<Clues> CluesAt(std::span<const Clues> clues, const Rows& rows) {
  std::vector<Clues> picked(rows.size());
  std::ranges::transform(rows, picked.begin(), [&](std::size_t row) { return clues[row]; });
  return picked;
}

// The kinds are learnt from the bank, and from as many more members as lie no farther out than it does.
KindMap FindKinds(const Features& members, const Rows& distinct, const Features& bank, const Device& device) {
  std::vector<Neighbourhood> around = FindNeighboursOn(device, bank, bank);
  const double farthest = std::ranges::max(around, {}, &Neighbourhood::MeanDistance).MeanDistance();
  const std::set<InputHash> banked(bank.hashes().begin(), bank.hashes().end());
  Rows others;
  std::ranges::copy_if(distinct, std::back_inserter(others),
                       [&](std::size_t row) { return !banked.contains(members.hash(row)); });
  std::ranges::copy_if(FindNeighboursOn(device, members.Pick(others), bank), std::back_inserter(around),
                       [&](const Neighbourhood& member) { return member.MeanDistance() <= farthest; });
  return {around, bank};
}

// If too few are sound, the class is trained as it was given.
Rows SoundRows(const MeasuredClass& measured, const GroupMap& groups) {
  const std::vector<std::optional<Membership>> memberships = groups.Find(measured.members, measured.clues);
  const auto oddest = [&](std::size_t row) { return measured.clues[row].regions.value_or(Regions()).oddest; };
  std::vector<double> regions(measured.distinct.size());
  std::ranges::transform(measured.distinct, regions.begin(), oddest);
  const double flawed = SpreadOfRegions(std::move(regions)).At(kFlawedRegionWidths);
  Rows sound;
  std::ranges::copy_if(measured.distinct, std::back_inserter(sound), [&](std::size_t row) {
    const Clues& clues = measured.clues[row];
    return !memberships[row] && oddest(row) <= flawed && !clues.label.value_or(LabelVerdict()).IsWrong() &&
           measured.topic.Widths(clues.from_all) <= kOffTopicWidths;
  });
  return 8 * sound.size() < measured.distinct.size() ? measured.distinct : sound;
}

FitProblem EncoderProblem(const ScreenedProblem& problem, const Rows& sound, std::span<const Clues> clues,
                          const KindMap* kinds) {
  Rows trained;
  std::ranges::copy_if(sound, std::back_inserter(trained), [&](std::size_t row) {
    return !problem.options.encoder.HasTrainedNorm() ||
           !IsHeldOut(problem.options, problem.members.hash(row));
  });
  if (trained.empty()) trained = sound;
  Surroundings banks = problem.around;
  banks.opinion = nullptr;
  const bool is_pixels = !problem.members.shape().IsVector();
  return {.options = problem.options,
          .class_name = banks.witness(banks.number).name,
          .members = problem.members.Pick(trained),
          .rivals = is_pixels ? problem.rival_samples() : std::vector<Features>(),
          .particles = problem.pack(trained.size()),
          .stepping = problem.stepping,
          .checkpoint = problem.checkpoint,
          .anchors = AnchorsIn(CluesAt(clues, trained)),
          .measure = [banks,
                      kinds](const Features& images) { return AnchorsIn(GatherClues(images, banks, kinds)); },
          .has_negatives = is_pixels};
}

}  // namespace

Features UnderLeaders(Features rows, const Leaders& leaders) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (const auto found = leaders.find(rows.hash(row)); found != leaders.end())
      rows.SetHash(row, found->second);
  }
  return rows;
}

std::vector<std::size_t> DistinctRows(const Features& rows) {
  Rows order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  const auto hash_of = [&](std::size_t row) -> const InputHash& { return rows.hash(row); };
  std::ranges::stable_sort(order, {}, hash_of);
  order.erase(std::ranges::unique(order, {}, hash_of).begin(), order.end());
  return order;
}

bool IsHeldOut(const TrainingOptions& options, const InputHash& hash) {
  return options.false_alarm && (!options.encoder.HasTrainedNorm() || hash.back() % 5 == 0);
}

FittedClass FitScreened(const ScreenedProblem& problem, const Device& device, const FitProgress& progress,
                        const CheckpointOffer& offer) {
  const EncoderSpec& spec = problem.options.encoder;
  const Features& members = problem.members;
  const Features& bank = problem.around.witness(problem.around.number).bank;
  const Rows distinct = DistinctRows(members);
  const auto kinds =
      spec.unlabelled ? std::make_unique<KindMap>(FindKinds(members, distinct, bank, device)) : nullptr;
  std::vector<Clues> clues = GatherClues(members, problem.around, kinds.get());
  for (std::size_t row = 0; row < problem.regions.size(); ++row) clues.at(row).regions = problem.regions[row];

  const std::set<InputHash> banked(bank.hashes().begin(), bank.hashes().end());
  std::vector<Clues> of_bank;
  for (const std::size_t row : distinct) {
    if (banked.contains(members.hash(row))) of_bank.push_back(clues[row]);
  }
  const MeasuredClass measured{members, clues, distinct, SpreadOf(EachClue(of_bank, &Clues::from_class)),
                               TopicOf(problem.around, of_bank, spec)};
  const GroupMap groups = FindGroups(measured, problem.rival_samples);
  const Rows sound = SoundRows(measured, groups);

  FittedClass fitted = FitClass(EncoderProblem(problem, sound, clues, kinds.get()), device, progress, offer);
  const std::vector<Clues> of_sound = CluesAt(clues, sound);
  std::vector<double> encoder_norms;
  if (spec.HasTrainedNorm() && !fitted.has_collapsed) {
    for (const Placement& placed :
         ClassEncoder(spec, fitted.weights, device).Place(members.Pick(sound), AnchorsIn(of_sound)))
      encoder_norms.push_back(placed.norm);
  }
  fitted.weights = groups.AddTo(Yardstick(of_sound, encoder_norms, measured.topic).AddTo(fitted.weights));
  if (kinds) fitted.weights = kinds->AddTo(fitted.weights);
  fitted.results = Assessor(spec, fitted.weights, bank, device).Judge(members, clues, problem.around);
  AddRanks(fitted.results);
  if (problem.options.false_alarm) {
    std::vector<float> norms(members.size());
    std::ranges::transform(fitted.results, norms.begin(), &Results::norm);
    if (sound.size() > 1) {
      const std::vector<double> held_out = HeldOutNorms(of_sound, encoder_norms, measured.topic);
      for (std::size_t i = 0; i < sound.size(); ++i) norms[sound[i]] = static_cast<float>(held_out[i]);
    }
    fitted.weights = WithHeldOutNorms(fitted.weights, norms);
  }
  fitted.outlier_threshold = kOutlierNorm;
  return fitted;
}

}  // namespace hack
