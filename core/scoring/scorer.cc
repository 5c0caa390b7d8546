#include "core/scoring/scorer.h"

#include <cmath>
#include <map>
#include <utility>

#include "core/scoring/bank.h"

namespace hack {
namespace {

// A class is suggested for an image that lies beyond its own class's particles, and this much nearer there.
constexpr double kSuspectNorm = 2;
constexpr double kClearMargin = 1;

}  // namespace

void Scorer::Add(SavedClass saved) {
  LoadedClass loaded{.rivals = std::move(saved.rivals)};
  if (!saved.bank.empty()) loaded.bank = LoadBank(saved.bank, spec_.RowShape());
  if (!saved.weights.empty()) {
    loaded.encoder = std::make_unique<ClassEncoder>(spec_, saved.weights, device_);
    trained_.push_back(classes_.size());
    trained_means_.Add(saved.mean);
  }
  classes_.push_back(std::move(loaded));
}

std::vector<std::size_t> Scorer::Candidates(const Features& image) const {
  std::vector<std::size_t> candidates = trained_means_.Nearest(image.Mean(), kCandidates);
  for (std::size_t& candidate : candidates) candidate = trained_[candidate];
  return candidates;
}

// Candidates are mostly each other's rivals, so each bank is searched once and its answer shared.
std::vector<Anchors> Scorer::AnchorsFor(const Features& image,
                                        std::span<const std::size_t> candidates) const {
  std::map<std::size_t, Neighbourhood> searched;
  const auto search = [&](std::size_t index) -> const Neighbourhood& {
    const auto [entry, is_new] = searched.try_emplace(index);
    if (is_new && !classes_[index].bank.empty())
      entry->second = FindNeighbours(image, classes_[index].bank).front();
    return entry->second;
  };
  std::vector<Anchors> anchors;
  for (const std::size_t candidate : candidates) {
    Neighbourhood rivals;
    for (const std::size_t rival : classes_[candidate].rivals) rivals.Merge(search(rival));
    anchors.push_back(AnchorsFrom(search(candidate), rivals));
  }
  return anchors;
}

std::vector<Verdict> Scorer::Judge(const Features& images,
                                   std::span<const std::optional<std::size_t>> wanted) const {
  std::vector<Verdict> verdicts = Place(images, wanted);
  if (spec_.recipe == Recipe::kPaper || trained_.size() < 2) return verdicts;
  Features suspects(images.shape());
  std::vector<Verdict*> doubted;
  for (std::size_t row = 0; row < images.size(); ++row) {
    if (!wanted[row] || verdicts[row].placement.norm <= kSuspectNorm) continue;
    suspects.Append(images, row);
    doubted.push_back(&verdicts[row]);
  }
  const std::vector<Verdict> best = Place(suspects, std::vector<std::optional<std::size_t>>(suspects.size()));
  for (std::size_t i = 0; i < best.size(); ++i) {
    const double margin = doubted[i]->placement.norm - best[i].placement.norm;
    if (margin >= kClearMargin) doubted[i]->suggestion = {best[i].class_index, margin};
  }
  return verdicts;
}

std::vector<Verdict> Scorer::Place(const Features& images,
                                   std::span<const std::optional<std::size_t>> wanted) const {
  struct Trial {
    std::vector<std::size_t> rows;
    std::vector<Anchors> anchors;
  };
  std::map<std::size_t, Trial> trials;
  for (std::size_t row = 0; row < images.size(); ++row) {
    Features image(images.shape());
    image.Append(images, row);
    const std::optional<std::size_t>& named = wanted[row];
    const std::vector<std::size_t> candidates = named ? std::vector{*named} : Candidates(image);
    const std::vector<Anchors> anchors = AnchorsFor(image, candidates);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      trials[candidates[i]].rows.push_back(row);
      trials[candidates[i]].anchors.push_back(anchors[i]);
    }
  }

  std::vector<Verdict> verdicts(images.size(), {.placement = {.norm = INFINITY}});
  for (const auto& [index, trial] : trials) {
    Features tried(images.shape());
    for (const std::size_t row : trial.rows) tried.Append(images, row);
    const std::vector<Placement> placements = classes_[index].encoder->Place(tried, trial.anchors);
    for (std::size_t i = 0; i < placements.size(); ++i) {
      Verdict& best = verdicts[trial.rows[i]];
      if (std::isinf(best.placement.norm) || placements[i].norm < best.placement.norm)
        best = {index, placements[i]};
    }
  }
  return verdicts;
}

}  // namespace hack
