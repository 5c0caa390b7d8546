#include "server/report/sample.h"

#include <algorithm>
#include <map>

#include "core/analysis/findings.h"
#include "core/random/generator.h"

namespace hack {

std::int64_t FairShare(std::vector<std::int64_t> needs, std::int64_t budget) {
  std::ranges::sort(needs);
  std::int64_t waiting = std::ssize(needs);
  for (const std::int64_t need : needs) {
    if (need > budget / waiting) return budget / waiting;
    budget -= need;
    --waiting;
  }
  return INT64_MAX;
}

Priorities Prioritise(std::span<const ImageRecord> images, const std::set<std::string>& originals) {
  constexpr std::int64_t kEachEnd = 8;  // as many as the overview shows
  const auto repeats = [&](std::size_t index) {
    return index > 0 && images[index - 1].results.rank == images[index].results.rank;
  };
  std::map<std::optional<std::int64_t>, std::int64_t> counts;  // of each kind's distinct images
  std::vector<std::int64_t> ranks(images.size());              // within the kind
  for (std::size_t index = 0; index < images.size(); ++index)
    ranks[index] = counts[images[index].results.kind] += repeats(index) ? 0 : 1;
  const auto tier = [&](std::size_t index) {
    const ImageRecord& image = images[index];
    const std::int64_t depth = std::min(ranks[index] - 1, counts[image.results.kind] - ranks[index]);
    if (depth < kEachEnd && !repeats(index)) return depth;
    const std::string& findings = image.results.findings;
    if (image.IsOutlier() || !image.results.suggested_class.empty() ||
        (!findings.empty() && findings != NameOf(Finding::kCopy)))
      return kEachEnd;
    return kEachEnd + (!image.results.duplicate_of.empty() || originals.contains(image.path) ? 1 : 2);
  };
  std::vector<std::int64_t> tiers(images.size());
  for (std::size_t index = 0; index < images.size(); ++index) tiers[index] = tier(index);

  const std::vector<std::int64_t> shuffled = Generator(0, "report").Permutation(images.size());
  Priorities priorities{.order = {shuffled.begin(), shuffled.end()}};
  std::ranges::stable_sort(priorities.order, {}, [&](std::size_t index) { return tiers[index]; });
  priorities.extremes = images.size() - std::ranges::count(tiers, kEachEnd + 2);
  priorities.ends = std::ranges::count_if(tiers, [](std::int64_t place) { return place < kEachEnd; });
  return priorities;
}

}  // namespace hack
