#include "core/screening/topic.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/ranking.h"
#include "core/evidence/yardstick.h"
#include "core/neighbours/neighbours.h"

namespace hack {
namespace {

// Of Clues::from_all, over the banks of the class and its rivals.
Spread SpreadAmongRivals(const Surroundings& around) {
  constexpr std::size_t kSampleSize = 256;
  Features sample = around.witness(around.number).bank.Head(kSampleSize / (1 + around.rivals.size()));
  for (const std::size_t rival : around.rivals) {
    const Features& bank = around.witness(rival).bank;
    for (std::size_t row = 0; row < std::min(bank.size(), kSampleSize / (1 + around.rivals.size())); ++row)
      sample.Append(bank, row);
  }
  const Surroundings banks{around.number, around.rivals, around.witness};
  return SpreadOf(EachClue(GatherClues(sample, banks, nullptr), &Clues::from_all));
}

}  // namespace

double ExtentOf(const Features& images, double share) {
  const Features rows = images.Head(128);
  const double unit = rows.shape().IsVector() ? 1 : 255 * 255;
  std::vector<double> pairs;
  ForEachQuery(rows, rows, SIZE_MAX, [&](std::size_t row, std::span<const double> squares) {
    for (const double square : squares.first(row)) pairs.push_back(std::min(square / unit, 1e37));
  });
  return pairs.empty() ? 0 : Percentiles(std::move(pairs)).Quantile(share);
}

bool HaveUnitLength(const Features& rows) {
  if (!rows.shape().IsVector()) return false;
  const std::span<const float> values = FloatsOf(rows.bytes());
  for (std::size_t first = 0; first < values.size(); first += rows.shape().Values()) {
    const std::span<const float> row = values.subspan(first, rows.shape().Values());
    if (std::abs(std::inner_product(row.begin(), row.end(), row.begin(), 0.0) - 1) > 0.01) return false;
  }
  return true;
}

Spread TopicOf(const Surroundings& around, std::span<const Clues> of_bank, const EncoderSpec& spec) {
  const Features& bank = around.witness(around.number).bank;

  // An image must be far both by the data set's measure and by its class's, which may be the more varied.
  Spread own = Broadened(SpreadOf(EachClue(of_bank, &Clues::from_all)));
  const Spread all = around.rivals.empty() ? own : Broadened(SpreadAmongRivals(around));
  own.width = std::max(own.width, all.width / 2);
  const Spread wider = own.At(kOffTopicWidths) > all.At(kOffTopicWidths) ? own : all;

  // Where images vary in only a few ways, neighbours are very close, and the ends of the range lie many
  // widths out. So an image must also be farther from its neighbours than most members are from each other.
  // With no labels, only the closest pairs are of one kind.
  double line = std::max(wider.At(kOffTopicWidths), ExtentOf(bank, spec.unlabelled ? 0.1 : 0.9));

  // Where neighbours are few or varied, the line could otherwise lie beyond every vector of unit length.
  const double reach =
      std::max(std::lerp(all.middle, spec.Unrelated(), 0.7), std::lerp(own.middle, spec.Unrelated(), 0.5));
  if (HaveUnitLength(bank) && reach > wider.middle) line = std::min(line, reach);
  return {wider.middle, std::max((line - wider.middle) / kOffTopicWidths, 1e-30)};
}

}  // namespace hack
