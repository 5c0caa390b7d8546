#include "core/scoring/scorer.h"

#include <cmath>
#include <map>
#include <utility>

namespace hack {

Scorer::Scorer(std::vector<ScoringClass> classes) : classes_(std::move(classes)) {
  for (std::size_t index = 0; index < classes_.size(); ++index) {
    if (!classes_[index].encoder) continue;
    trained_.push_back(index);
    trained_means_.Add(classes_[index].mean);
  }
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
