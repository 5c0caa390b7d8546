// Scoring with the paper recipe, and with the first edition of the anchored one: the encoder alone gives the
// norm.

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/analysis/threshold.h"
#include "core/scoring/scorer.h"

namespace hack {
namespace {

// A class is suggested for a suspect image that lies this much nearer the centre there, and within the rim.
constexpr double kClearMargin = 1;

}  // namespace

std::vector<std::size_t> Scorer::Candidates(const Features& image) const {
  std::vector<std::size_t> candidates = trained_means_.Nearest(image.Mean(), kCandidates);
  for (std::size_t& candidate : candidates) candidate = trained_[candidate];
  return candidates;
}

std::span<const std::size_t> Scorer::RivalsOf(std::size_t index, Rivals which) const {
  const std::span<const std::size_t> all = classes_[index].rivals;
  if (which == Rivals::kAll) return all;
  // Enough to fill a neighbourhood, though each bank may hold the image itself.
  std::size_t count = 0;
  for (std::size_t rows = 0; count < all.size() && rows < kNeighbours + count; ++count)
    rows += classes_[all[count]].bank.size();
  return all.first(count);
}

// Bank by bank, so that each is read from memory once. Candidates are mostly each other's rivals, and share
// it.
std::map<std::size_t, std::vector<Anchors>> Scorer::AnchorsFor(const Features& images,
                                                               const RowsByClass& trials,
                                                               Rivals which) const {
  RowsByClass searches;
  for (const auto& [index, rows] : trials) {
    std::ranges::copy(rows, std::back_inserter(searches[index]));
    for (const std::size_t rival : RivalsOf(index, which))
      std::ranges::copy(rows, std::back_inserter(searches[rival]));
  }
  std::map<std::size_t, std::vector<Neighbourhood>> found;
  for (auto& [index, rows] : searches) {
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    const Features& bank = classes_[index].bank;
    found[index] =
        bank.empty() ? std::vector<Neighbourhood>(rows.size()) : FindNeighbours(images.Pick(rows), bank);
  }
  const auto around = [&](std::size_t row, std::size_t index) -> const Neighbourhood& {
    return found[index][std::ranges::lower_bound(searches[index], row) - searches[index].begin()];
  };
  std::map<std::size_t, std::vector<Anchors>> anchors;
  for (const auto& [index, rows] : trials) {
    const LoadedClass& judge = classes_[index];
    for (const std::size_t row : rows) {
      const Neighbourhood& own = around(row, index);
      Neighbourhood rivals;
      for (const std::size_t rival : RivalsOf(index, which)) rivals.Merge(around(row, rival));
      anchors[index].push_back(judge.kinds ? judge.kinds->AnchorsOf({&own, 1})[0] : AnchorsFrom(own, rivals));
    }
  }
  return anchors;
}

Scorer::RowsByClass Scorer::PruneTrials(const Features& images, const RowsByClass& trials,
                                        std::span<const double> ceilings) const {
  constexpr double kRounding = 1e-2;  // a network's outputs differ a little from batch to batch
  RowsByClass kept;
  for (const auto& [index, anchors] : AnchorsFor(images, trials, Rivals::kFew)) {
    const std::vector<std::size_t>& rows = trials.at(index);
    const std::vector<Placement> floors = classes_[index].encoder->Place(images.Pick(rows), anchors);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (floors[i].norm <= ceilings[rows[i]] + kRounding) kept[index].push_back(rows[i]);
    }
  }
  return kept;
}

std::vector<Verdict> Scorer::JudgeUnscreened(const Features& images,
                                             std::span<const std::optional<std::size_t>> wanted) const {
  std::vector<Verdict> verdicts = Place(images, wanted);
  if (spec_.recipe == Recipe::kPaper || trained_.size() < 2) return verdicts;
  Features suspects(images.shape());
  std::vector<Verdict*> doubted;
  std::vector<double> ceilings;
  for (std::size_t row = 0; row < images.size(); ++row) {
    if (!wanted[row] || verdicts[row].results.norm <= kSuspectNorm) continue;
    suspects.Append(images, row);
    doubted.push_back(&verdicts[row]);
    ceilings.push_back(std::min(verdicts[row].results.norm - kClearMargin, kRimNorm));
  }
  const std::vector<Verdict> best =
      Place(suspects, std::vector<std::optional<std::size_t>>(suspects.size()), ceilings);
  for (std::size_t i = 0; i < best.size(); ++i) {
    if (!(best[i].results.norm <= ceilings[i])) continue;
    Results& results = doubted[i]->results;
    results.suggested_class = classes_[best[i].class_index].name;
    results.suggestion_margin = results.norm - best[i].results.norm;
  }
  return verdicts;
}

std::vector<Verdict> Scorer::Place(const Features& images, std::span<const std::optional<std::size_t>> wanted,
                                   std::span<const double> ceilings) const {
  constexpr std::size_t kRowsAtOnce = 1024;  // bounds the memory of their neighbourhoods
  const bool is_suggesting = !ceilings.empty();
  std::vector<Verdict> verdicts(images.size(), {.results = {.norm = INFINITY}});
  for (std::size_t begin = 0; begin < images.size(); begin += kRowsAtOnce) {
    RowsByClass trials;
    for (std::size_t row = begin; row < std::min(begin + kRowsAtOnce, images.size()); ++row) {
      const std::optional<std::size_t>& named = wanted[row];
      for (const std::size_t index : named ? std::vector{*named} : Candidates(images.Pick({&row, 1})))
        trials[index].push_back(row);
    }
    if (is_suggesting) trials = PruneTrials(images, trials, ceilings);
    for (const auto& [index, anchors] : AnchorsFor(images, trials, Rivals::kAll)) {
      const std::vector<std::size_t>& rows = trials[index];
      const std::vector<Placement> placements = classes_[index].encoder->Place(images.Pick(rows), anchors);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        // One odd member of a tiny class widens its scale until it accepts anything.
        const bool is_unsure = classes_[index].bank.size() <= kNeighbours && anchors[i].contrast >= 0;
        if (is_suggesting && is_unsure) continue;
        Verdict& best = verdicts[rows[i]];
        if (std::isinf(best.results.norm) || placements[i].norm < best.results.norm)
          best = {index, ResultsAt(placements[i])};
      }
    }
  }
  return verdicts;
}

}  // namespace hack
