#include "core/selection/coverage.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>
#include <span>
#include <utility>

#include "core/analysis/ranking.h"
#include "core/neighbours/distances.h"

namespace hack {
namespace {

constexpr std::size_t kLinks = 32;   // the newcomers that may stand for each one
constexpr std::size_t kKindred = 9;  // so a new kind has ten images or more
// Bounds on a new kind's SquaredReach(): as a multiple of that in a small known class, and of its own to the
// known images.
constexpr double kKindLooseness = 2.5;
constexpr double kKindRatio = 0.65;
constexpr double kCopyShare = 0.1;   // of the usual distance between neighbours
constexpr double kNormShare = 0.25;  // of the doubt, beside the margin between classes
constexpr double kOwnShare = 0.02;   // of an image's own gap in its worth, to order those that serve no other
constexpr double kUnknownReach = 1.5;  // with no known images, the gap as a multiple of the usual link

struct Link {
  double distance = 0;
  std::size_t place = 0;

  auto operator<=>(const Link&) const = default;
};

// Calls visit(query, squares) with each query's squared distances to all the rows.
void ForEachRowOfSquares(std::span<const float> queries, std::span<const float> rows, std::size_t width,
                         const std::function<void()>& check, const auto& visit) {
  constexpr std::size_t kQueriesAtOnce = 64;
  const std::size_t row_count = rows.size() / width;
  std::vector<double> squares(kQueriesAtOnce * row_count);
  for (std::size_t first = 0; first * width < queries.size(); first += kQueriesAtOnce) {
    check();
    const std::size_t size = std::min(kQueriesAtOnce, queries.size() / width - first);
    SquaredDistances(queries.subspan(first * width, size * width), rows, width, squares);
    for (std::size_t i = 0; i < size; ++i)
      visit(first + i, std::span<const double>(squares).subspan(i * row_count, row_count));
  }
}

// Nearest first.
std::vector<Link> NearestLinks(std::span<const double> squares, std::size_t count,
                               std::size_t own = SIZE_MAX) {
  std::vector<Link> links;
  for (std::size_t place = 0; place < squares.size(); ++place) {
    if (place == own || (links.size() == count && squares[place] >= links.back().distance)) continue;
    const Link link{squares[place], place};
    links.insert(std::ranges::upper_bound(links, link), link);
    if (links.size() > count) links.pop_back();
  }
  for (Link& link : links) link.distance = std::sqrt(link.distance);
  return links;
}

double SquaredReach(std::span<const Link> links) {
  links = links.first(std::min(links.size(), kKindred));
  double sum = 0;
  for (const Link& link : links) sum += link.distance;
  return std::pow(sum / static_cast<double>(links.size()), 2);
}

// Each value's place among them all, from 0 to 1.
std::vector<double> SharesBelow(const std::vector<double>& values) {
  const Percentiles all(values);
  std::vector<double> shares(values.size());
  const double least = 0.5 / static_cast<double>(values.size());
  std::ranges::transform(values, shares.begin(),
                         [&](double value) { return std::max(least, 1 - all.Typicality(value)); });
  return shares;
}

enum class Standing : std::uint8_t {
  kOpen,
  kLone,  // an outlier with none like it, which is taken only when nothing else is left
  kOut,
};

struct Candidate {
  std::vector<Link> links;   // to the nearest other newcomers
  std::vector<Link> served;  // the open ones that have it among their links
  double gap = 0;            // to the nearest image that is known or chosen
  double known_reach = 0;    // SquaredReach() among the known images
  double doubt = 0;          // from 0 to 1: how little the model knows it
  Standing standing = Standing::kOpen;
};

// A few rows of each class. Neighbours lie farther apart where there are few, and a new kind may be small.
std::vector<float> SmallClassesOf(const KnownImages& known, std::size_t width) {
  constexpr std::size_t kSmallClass = 16;
  std::map<std::int64_t, std::vector<std::size_t>> classes;
  for (std::size_t row = 0; row < known.labels.size(); ++row) classes[known.labels[row]].push_back(row);
  std::vector<float> rows;
  for (const auto& [label, members] : classes) {
    const std::size_t count = std::min(kSmallClass, members.size());
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t row = members[(2 * i + 1) * members.size() / (2 * count)];
      std::copy_n(&known.rows[row * width], width, std::back_inserter(rows));
    }
  }
  return rows;
}

class Chooser {
 public:
  Chooser(std::span<const float> rows, std::span<const Newcomer> newcomers, const KnownImages& known,
          const CoverageOptions& options)
      : rows_(rows),
        width_(rows.size() / newcomers.size()),
        newcomers_(newcomers),
        known_(known),
        options_(options),
        candidates_(newcomers.size()) {}

  Coverage Choose() {
    ForEachRowOfSquares(rows_, rows_, width_, options_.check, [&](std::size_t place, auto squares) {
      candidates_[place].links = NearestLinks(squares, kLinks, place);
    });
    MeasureAgainstKnown();
    if (options_.finds_copies) RuleOutCopies();
    SetStrangersAside();
    for (std::size_t place = 0; place < candidates_.size(); ++place) {
      if (candidates_[place].standing != Standing::kOpen) continue;
      for (const Link& link : candidates_[place].links)
        candidates_[link.place].served.push_back({link.distance, place});
    }
    ChooseOpen();
    ChooseLone();
    return std::move(coverage_);
  }

 private:
  // An image is in doubt if it lies between two classes, and if its norm is large.
  void MeasureAgainstKnown() {
    std::vector<double> norms(newcomers_.size());
    std::ranges::transform(newcomers_, norms.begin(), &Newcomer::norm);
    std::vector<double> betweenness = norms;
    if (known_.labels.empty()) {
      const double gap = kUnknownReach * UsualLink(kLinks);
      for (Candidate& candidate : candidates_) candidate.gap = gap;
    } else {
      ForEachRowOfSquares(rows_, known_.rows, width_, options_.check, [&](std::size_t place, auto squares) {
        const std::vector<Link> nearest = NearestLinks(squares, kKindred);
        candidates_[place].gap = nearest.front().distance;
        candidates_[place].known_reach = SquaredReach(nearest);
        double rival = HUGE_VAL;
        for (std::size_t row = 0; row < squares.size(); ++row) {
          if (known_.labels[row] != known_.labels[nearest.front().place])
            rival = std::min(rival, squares[row]);
        }
        if (rival < HUGE_VAL) betweenness[place] = rival > 0 ? squares[nearest.front().place] / rival : 1;
      });
    }
    const std::vector<double> by_norm = SharesBelow(norms);
    const std::vector<double> by_margin = SharesBelow(betweenness);
    for (std::size_t place = 0; place < candidates_.size(); ++place)
      candidates_[place].doubt = std::lerp(by_margin[place], by_norm[place], kNormShare);
  }

  // The median distance from a newcomer to its `number`th neighbour, or to its last.
  double UsualLink(std::size_t number) const {
    if (candidates_.size() < 2) return 0;
    std::vector<double> distances;
    distances.reserve(candidates_.size());
    for (const Candidate& candidate : candidates_)
      distances.push_back(candidate.links[std::min(number, candidate.links.size()) - 1].distance);
    return Percentiles(std::move(distances)).Quantile(0.5);
  }

  // The median, over some of the rows, of SquaredReach() to that many of the others.
  double UsualReach(std::span<const float> rows, std::size_t neighbours) const {
    constexpr std::size_t kSampled = 512;
    const std::size_t count = rows.size() / width_;
    if (count < 2) return 0;
    const std::size_t step = (count + kSampled - 1) / kSampled;
    std::vector<float> sample;
    for (std::size_t row = 0; row < count; row += step)
      std::ranges::copy(rows.subspan(row * width_, width_), std::back_inserter(sample));
    std::vector<double> reaches;
    ForEachRowOfSquares(sample, rows, width_, options_.check, [&](std::size_t i, auto squares) {
      reaches.push_back(SquaredReach(NearestLinks(squares, neighbours, i * step)));
    });
    return Percentiles(std::move(reaches)).Quantile(0.5);
  }

  // Of newcomers that are copies of each other, the first stays.
  void RuleOutCopies() {
    double spacing = std::sqrt(UsualReach(known_.labels.size() > 1 ? std::span(known_.rows) : rows_, 1));
    // Many newcomers lie closer than a few known images do.
    if (candidates_.size() > kLinks) spacing = std::min(spacing, UsualLink(kLinks));
    const double line = kCopyShare * spacing;
    for (std::size_t place = 0; place < candidates_.size(); ++place) {
      Candidate& candidate = candidates_[place];
      const auto is_original = [&](const Link& link) { return link.place < place && link.distance < line; };
      if (candidate.gap >= line && std::ranges::none_of(candidate.links, is_original)) continue;
      candidate.standing = Standing::kOut;
      ++coverage_.copy_count;
    }
    for (Candidate& candidate : candidates_)
      std::erase_if(candidate.links,
                    [&](const Link& link) { return candidates_[link.place].standing == Standing::kOut; });
  }

  // What the model finds odd is a new kind if enough images are about as alike as those of a class, and far
  // more like each other than like the known ones. An outlier on the border of two classes is no new kind,
  // but it has company.
  void SetStrangersAside() {
    const bool has_known = known_.labels.size() > 1;
    const double in_company =
        has_known ? kKindLooseness * UsualReach(known_.rows, kKindred) : UsualReach(rows_, kKindred);
    const double in_a_kind = kKindLooseness * UsualReach(SmallClassesOf(known_, width_), kKindred);
    for (std::size_t place = 0; place < candidates_.size(); ++place) {
      const Newcomer& newcomer = newcomers_[place];
      Candidate& candidate = candidates_[place];
      if (candidate.standing == Standing::kOut || (!newcomer.is_outlier && !newcomer.is_off_topic)) continue;
      const double reach = candidate.links.size() < kKindred ? HUGE_VAL : SquaredReach(candidate.links);
      if (reach < std::min(in_a_kind, kKindRatio * candidate.known_reach)) {
        candidate.doubt = 1;
      } else if (newcomer.is_off_topic) {
        candidate.standing = Standing::kOut;
        ++coverage_.off_topic_count;
      } else if (reach > in_company) {
        candidate.standing = Standing::kLone;
      }
    }
  }

  // How much nearer its label would bring the doubtful images round it to a known one. It only ever falls.
  double WorthOf(const Candidate& candidate) const {
    double gain = kOwnShare * candidate.doubt * candidate.doubt * candidate.gap;
    for (const Link& link : candidate.served) {
      const Candidate& other = candidates_[link.place];
      gain += other.doubt * other.doubt * std::max(0.0, other.gap - link.distance);
    }
    return candidate.doubt * gain;
  }

  void ChooseOpen() {
    std::priority_queue<std::pair<double, std::ptrdiff_t>>
        queue;  // a bound on the worth, and minus the place
    for (std::ptrdiff_t place = 0; place < std::ssize(candidates_); ++place) {
      if (candidates_[place].standing == Standing::kOpen) queue.emplace(WorthOf(candidates_[place]), -place);
    }
    std::vector<double> squares(candidates_.size());
    while (!queue.empty() && coverage_.chosen.size() < options_.count) {
      const auto [bound, key] = queue.top();
      queue.pop();
      const std::size_t place = -key;
      if (const double worth = WorthOf(candidates_[place]); worth < bound) {
        queue.emplace(worth, key);
        continue;
      }
      options_.check();
      coverage_.chosen.push_back(place);
      SquaredDistances(rows_.subspan(place * width_, width_), rows_, width_, squares);
      for (std::size_t other = 0; other < candidates_.size(); ++other)
        candidates_[other].gap = std::min(candidates_[other].gap, std::sqrt(squares[other]));
    }
  }

  // The least odd are the least likely to be junk.
  void ChooseLone() {
    std::vector<std::pair<double, std::size_t>> lone;
    for (std::size_t place = 0; place < candidates_.size(); ++place) {
      if (candidates_[place].standing == Standing::kLone) lone.emplace_back(newcomers_[place].norm, place);
    }
    std::ranges::sort(lone);
    for (const auto& [norm, place] : lone) {
      if (coverage_.chosen.size() < options_.count) coverage_.chosen.push_back(place);
    }
  }

  std::span<const float> rows_;
  std::size_t width_;
  std::span<const Newcomer> newcomers_;
  const KnownImages& known_;
  const CoverageOptions& options_;
  std::vector<Candidate> candidates_;
  Coverage coverage_;
};

}  // namespace

Coverage ChooseByCoverage(const std::vector<float>& rows, const std::vector<Newcomer>& newcomers,
                          const KnownImages& known, const CoverageOptions& options) {
  return newcomers.empty() ? Coverage() : Chooser(rows, newcomers, known, options).Choose();
}

}  // namespace hack
