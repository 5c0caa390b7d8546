#include "core/screening/body.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/analysis/ranking.h"
#include "core/evidence/spread.h"
#include "core/neighbours/neighbours.h"
#include "core/screening/components.h"
#include "core/screening/topic.h"

namespace hack {
namespace {

// Dirt may vouch for itself while the dense parts are sought, so that line is the stricter one.
constexpr double kDenseWidths = 2.5;
constexpr double kBodyWidths = 3.5;
constexpr double kCloseLines = 1.5;  // as a multiple of the line within which an image is in a dense part
constexpr std::size_t kFewestToScreen = 8;

// Grows a class's body from its dense parts. An image's gap is its squared distance to its k-th neighbour.
class BodyFinder {
 public:
  BodyFinder(const Features& rows, double unrelated)
      : rows_(rows),
        unrelated_(unrelated),
        farthest_(HaveUnitLength(rows) ? 0.8 * unrelated : INFINITY),
        k_(std::clamp<std::size_t>(rows.size() / 8, 2, kNeighbours)),
        squares_(rows.size() * rows.size()) {
    const double unit = rows.shape().IsVector() ? 1 : 255 * 255;
    ForEachQuery(rows, rows, SIZE_MAX, [&](std::size_t row, std::span<const double> squares) {
      std::ranges::transform(squares, &squares_[row * rows.size()], [&](double square) {
        return static_cast<float>(std::min(square / unit, 1e37));
      });
    });
  }

  // The largest dense part, and the others that are large enough to be a kind of the class. One that the
  // rivals have too is dirt that was spread over the classes.
  std::vector<Rows> Seeds(const ScreeningProblem& problem) const {
    Rows all(rows_.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<Neighbourhood> nearest(rows_.size());
    Offer(all, nearest);
    const double line = SpreadOf(Gaps(nearest, all), kDenseWidths).At(kDenseWidths);
    std::vector<Rows> links(rows_.size());
    for (const std::size_t row : all) {
      const std::span<const std::uint32_t> neighbours = nearest[row].rows().first(k_);
      if (Gap(nearest[row]) <= line) links[row].assign(neighbours.begin(), neighbours.end());
    }
    std::vector<Rows> parts = JoinClose(ConnectedParts(links), std::min(kCloseLines * line, farthest_));
    if (std::isfinite(farthest_) && !problem.spec.unlabelled) DropUnrelated(parts, problem);
    const std::size_t middle = MiddleSize(parts);
    std::vector<Rows> seeds{parts.front()};
    for (const Rows& part : std::span(parts).subspan(1)) {
      if (part.size() <= k_) break;
      if ((IsKind(part, middle, problem) || IsKinInASmallClass(part, parts.front())) &&
          UsualSquareTo(rows_.Pick(part), problem.rival_samples(), k_) > line)
        seeds.push_back(part);
    }
    return seeds;
  }

  // Takes in whatever is no farther from the body than its own images are, until there is no more.
  Rows Grow(std::span<const Rows> seeds, bool is_unlabelled) const {
    // Where images vary in only a few ways, the ends of the range are thinly filled, and lie many widths out.
    const double least_line =
        is_unlabelled || std::isfinite(farthest_) ? 0 : ExtentOf(rows_.Pick(seeds.front()), 0.75);
    Rows added;
    for (const Rows& seed : seeds) added.insert(added.end(), seed.begin(), seed.end());
    Rows body;
    std::vector<bool> is_in(rows_.size());
    std::vector<Neighbourhood> nearest(rows_.size());
    while (!added.empty()) {
      Offer(added, nearest);
      for (const std::size_t row : added) is_in[row] = true;
      body.insert(body.end(), added.begin(), added.end());
      const Spread spread = SpreadOf(Gaps(nearest, body), kBodyWidths);
      const double line =
          std::max(least_line, std::min(spread.At(kBodyWidths), std::max(farthest_, spread.At(1))));
      added.clear();
      for (std::size_t row = 0; row < rows_.size(); ++row) {
        if (!is_in[row] && Gap(nearest[row]) <= line) added.push_back(row);
      }
    }
    std::ranges::sort(body);
    return body;
  }

 private:
  void Offer(const Rows& offered, std::vector<Neighbourhood>& nearest) const {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (const std::size_t other : offered) {
        const float square = squares_[row * rows_.size() + other];
        if (other != row && nearest[row].Admits(square)) nearest[row].Offer(square, other);
      }
    }
  }

  double Gap(const Neighbourhood& nearest) const {
    const std::span<const double> squares = nearest.distances();
    return squares.empty() ? 0 : squares[std::min(k_, squares.size()) - 1];
  }

  std::vector<double> Gaps(const std::vector<Neighbourhood>& nearest, const Rows& rows) const {
    std::vector<double> gaps(rows.size());
    std::ranges::transform(rows, gaps.begin(), [&](std::size_t row) { return Gap(nearest[row]); });
    return gaps;
  }

  double GapBetween(const Rows& part, const Rows& other) const {
    const Features rows = rows_.Pick(other);
    return UsualSquareTo(rows_.Pick(part), {&rows, 1}, k_);
  }

  // Chance divides a small class. So each part that holds a tenth of it joins a larger one within `close`.
  std::vector<Rows> JoinClose(std::vector<Rows> parts, double close) const {
    std::vector<Rows> joined;
    for (Rows& part : parts) {
      const bool may_join = part.size() > k_ && 10 * part.size() >= rows_.size();
      const auto is_close = [&](const Rows& larger) { return may_join && GapBetween(part, larger) <= close; };
      if (const auto larger = std::ranges::find_if(joined, is_close); larger != joined.end()) {
        larger->insert(larger->end(), part.begin(), part.end());
      } else {
        joined.push_back(std::move(part));
      }
    }
    std::ranges::stable_sort(joined, std::greater(), &Rows::size);
    return joined;
  }

  // Of the part that the middle image is in.
  static std::size_t MiddleSize(std::span<const Rows> parts) {
    std::size_t all = 0;
    for (const Rows& part : parts) all += part.size();
    std::size_t middle = 0;
    for (std::size_t passed = 0; 2 * passed < all;) passed += parts[middle++].size();
    return parts[middle - 1].size();
  }

  // A data set with no labels makes no claim to be of one kind.
  bool IsLarge(const Rows& part, const ScreeningProblem& problem) const {
    constexpr double kUnlabelledShare = 0.025;
    constexpr double kLargeShare = 0.1;
    constexpr double kLargeCount = 100;
    const double share = problem.spec.unlabelled
                             ? kUnlabelledShare
                             : std::max(kLargeShare, kLargeCount / static_cast<double>(problem.members));
    return static_cast<double>(part.size()) >= share * static_cast<double>(rows_.size());
  }

  static bool IsNearlyAsLarge(const Rows& part, std::size_t size) { return 5 * part.size() >= 4 * size; }

  // Alike dirt may be the largest part of a varied class, but is smaller than the related parts together.
  void DropUnrelated(std::vector<Rows>& parts, const ScreeningProblem& problem) const {
    const Rows kin = JoinClose(parts, farthest_).front();
    std::erase_if(parts, [&](const Rows& part) {
      return !IsLarge(part, problem) && !IsNearlyAsLarge(part, kin.size()) && part.size() > k_ &&
             std::ranges::count(kin, part.front()) == 0 && GapBetween(part, kin) > farthest_;
    });
  }

  // Half the middle part's size is enough where nothing speaks against a part.
  bool IsKind(const Rows& part, std::size_t middle, const ScreeningProblem& problem) const {
    return IsLarge(part, problem) || IsNearlyAsLarge(part, middle) ||
           (2 * part.size() >= middle && (problem.spec.unlabelled || std::isfinite(farthest_)));
  }

  // A few dozen images are too few to fill the way from one sort of a class to the next, as from shoes to
  // boots.
  bool IsKinInASmallClass(const Rows& part, const Rows& largest) const {
    return k_ < kNeighbours && std::isfinite(farthest_) && GapBetween(part, largest) <= 0.7 * unrelated_;
  }

  const Features& rows_;
  double unrelated_;
  double farthest_;  // the gap beyond which two parts have nothing in common
  std::size_t k_;
  std::vector<float> squares_;  // between each two rows
};

// If nearly all labels of a class seem wrong, the class is judged as it was given.
Features WithoutWrongLabels(const ScreeningProblem& problem) {
  if (problem.opinion == nullptr) return problem.candidates;
  const std::vector<LabelVerdict> labels =
      problem.opinion->Judge(problem.candidates, problem.number, problem.rivals);
  Rows right;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (!labels[row].IsWrong()) right.push_back(row);
  }
  return 4 * right.size() < labels.size() ? problem.candidates : problem.candidates.Pick(right);
}

}  // namespace

double UsualSquareTo(const Features& images, std::span<const Features> samples, std::size_t count) {
  std::vector<Neighbourhood> nearest(images.size());
  for (const Features& sample : samples) {
    const std::vector<Neighbourhood> found = FindNeighbours(images, sample);
    for (std::size_t row = 0; row < images.size(); ++row) nearest[row].Merge(found[row]);
  }
  std::vector<double> squares;
  for (const Neighbourhood& image : nearest) {
    if (image.distances().size() >= count) squares.push_back(std::pow(image.distances()[count - 1], 2));
  }
  return squares.empty() ? INFINITY : Percentiles(std::move(squares)).Quantile(0.5);
}

Features ScreenClass(const ScreeningProblem& problem) {
  Features rows = WithoutWrongLabels(problem);
  if (rows.size() < kFewestToScreen) return rows;
  const BodyFinder finder(rows, problem.spec.Unrelated());
  Rows body = finder.Grow(finder.Seeds(problem), problem.spec.unlabelled);
  body.resize(std::min(body.size(), problem.spec.BankSize(problem.members)));
  return rows.Pick(body);
}

}  // namespace hack
