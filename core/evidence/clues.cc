#include "core/evidence/clues.h"

#include <algorithm>
#include <map>

#include "core/evidence/device_search.h"

namespace hack {
namespace {

// An image that is filed far from its true class is not off-topic, though that class is not among the rivals.
void SearchLikelierClasses(const Features& images, const Surroundings& around,
                           std::span<const LabelVerdict> labels, std::vector<Neighbourhood>& others) {
  std::map<std::size_t, std::vector<std::size_t>> rows_by_class;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row].IsWrong() && std::ranges::count(around.rivals, labels[row].other) == 0)
      rows_by_class[labels[row].other].push_back(row);
  }
  for (const auto& [number, rows] : rows_by_class) {
    const std::vector<Neighbourhood> found =
        FindNeighbours(images.Pick(rows), around.witness(number).bank, kBankSize);
    for (std::size_t i = 0; i < rows.size(); ++i) others[rows[i]].Merge(found[i]);
  }
}

}  // namespace

std::vector<Clues> GatherClues(const Features& images, const Surroundings& around, const KindMap* kinds) {
  const std::vector<Neighbourhood> own =
      FindNeighboursOn(around.device, images, around.witness(around.number).bank);
  std::vector<Neighbourhood> others(images.size());
  for (const std::size_t rival : around.rivals) {
    const std::vector<Neighbourhood> found =
        FindNeighboursOn(around.device, images, around.witness(rival).bank, kBankSize);
    for (std::size_t row = 0; row < images.size(); ++row) others[row].Merge(found[row]);
  }
  std::vector<Clues> clues(images.size());
  for (std::size_t row = 0; row < images.size(); ++row)
    clues[row].anchors =
        kinds != nullptr ? kinds->AnchorsOf({&own[row], 1})[0] : AnchorsFrom(own[row], others[row]);

  if (around.opinion != nullptr) {
    const std::vector<LabelVerdict> labels = around.opinion->Judge(images, around.number);
    for (std::size_t row = 0; row < images.size(); ++row) clues[row].label = labels[row];
    SearchLikelierClasses(images, around, labels, others);
  }
  for (std::size_t row = 0; row < images.size(); ++row) {
    others[row].Merge(own[row]);
    clues[row].from_class = SquaredMean(own[row]);
    // A tiny class has fewer neighbours to offer, and they are enough.
    clues[row].from_all = std::min(clues[row].from_class, SquaredMean(others[row]));
  }
  return clues;
}

std::vector<Anchors> AnchorsIn(std::span<const Clues> clues) {
  std::vector<Anchors> anchors(clues.size());
  std::ranges::transform(clues, anchors.begin(), &Clues::anchors);
  return anchors;
}

std::vector<double> EachClue(std::span<const Clues> clues, double Clues::* clue) {
  std::vector<double> values(clues.size());
  std::ranges::transform(clues, values.begin(), clue);
  return values;
}

}  // namespace hack
