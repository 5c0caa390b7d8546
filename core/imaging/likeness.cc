#include "core/imaging/likeness.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <optional>

#include "core/imaging/alignment.h"
#include "core/imaging/difference.h"
#include "core/imaging/overlap_search.h"
#include "core/imaging/seniority.h"

namespace hack {
namespace {

// Pictures with a side under this have so few pixels that different ones can agree closely.
constexpr double kSmallSide = 44;

// OpenCV's calls into Intel's library each ask for the processor's make, which in a virtual machine takes
// longer than the work on a thumbnail. The setting is the thread's own.
class WithoutIpp {
 public:
  WithoutIpp() { cv::ipp::setUseIPP(false); }
  ~WithoutIpp() { cv::ipp::setUseIPP(was_used_); }

 private:
  bool was_used_ = cv::ipp::useIPP();
};

// A quick test that spares most pairs the comparison of their whole frames.
bool FramesMayAgree(const Picture& first, const Picture& second) {
  constexpr int kMostLevels = 8;
  cv::Mat1b gaps;
  cv::absdiff(first.glance(), second.glance(), gaps);
  return 2 * cv::countNonZero(gaps > kMostLevels) < gaps.size().area();
}

bool AreSame(const Difference& frames, double side) {
  constexpr double kMostLevel = 0.8;
  constexpr double kSmallWorst = 1;
  return frames.level <= kMostLevel && frames.blemish <= kClearBlemish &&
         (side >= kSmallSide || frames.worst <= kSmallWorst);
}

struct Placed {
  const Picture* inner = nullptr;
  const Picture* outer = nullptr;
  Alignment alignment;
  double side = 0;  // of the inner one's content, in the pixels of the coarser picture
};

// Edits scale, squeeze and turn a picture, and do not slant it. Most of the inner one must lie in the outer.
bool IsPlausible(const Placed& placed) {
  const PixelMap& map = placed.alignment.map;
  const cv::Vec2d across(map(0, 0), map(1, 0));
  const cv::Vec2d down(map(0, 1), map(1, 1));
  const cv::Rect2d inner = placed.inner->content();
  const cv::Point2d middle = Apply(map, (inner.tl() + inner.br()) / 2);
  const double share = ScaleOf(map) * SideOf(inner.size()) / SideOf(placed.outer->content().size());
  return std::abs(across.dot(down)) < 0.15 * cv::norm(across) * cv::norm(down) && share > 0.35 &&
         share < 1.5 && cv::Rect2d(placed.outer->content()).contains(middle);
}

// Two shots of one thing agree in outline and part ways in finer detail, so most pairs drop out early.
std::optional<Placed> Place(const Picture& first, const Picture& second) {
  constexpr double kLeastGuess = 0.5;
  constexpr double kRunnerUp = 0.08;
  struct Scale {
    double side;
    double least_before;  // the correlation that the scale before must have reached
  };
  constexpr std::array<Scale, 2> kScales{{{32, 0.6}, {64, 0.62}}};

  Placed placed;
  const std::vector<Overlap> guesses = SearchOverlaps(first, second);
  for (const Overlap& guess : guesses) {
    if (guess.correlation < std::max(kLeastGuess, guesses.front().correlation - kRunnerUp)) break;
    const Alignment aligned =
        Align(guess.inner->ladder().front(), guess.outer->ladder()[guess.rung], guess.map);
    if (aligned.correlation > placed.alignment.correlation) placed = {guess.inner, guess.outer, aligned};
    if (&guess - guesses.data() == 2) break;
  }
  for (const Scale scale : kScales) {
    if (placed.alignment.correlation < scale.least_before || !IsPlausible(placed)) return std::nullopt;
    const double inner_side = SideOf(placed.inner->content().size());
    const double side_in_outer = inner_side * ScaleOf(placed.alignment.map);
    placed.side = std::min(inner_side, side_in_outer);
    const double side = std::min(scale.side, placed.side);
    const double outer_side = side * SideOf(placed.outer->content().size()) / side_in_outer;
    placed.alignment =
        Align(placed.inner->TextureAt(side), placed.outer->TextureAt(outer_side), placed.alignment.map);
  }
  return IsPlausible(placed) ? std::optional(placed) : std::nullopt;
}

// Whether the map lays one frame on the other, as it does for a resized copy.
bool KeepsFrame(const Placed& placed) {
  constexpr double kMostShare = 0.015;
  const cv::Size size = placed.inner->frame().size();
  const PixelMap error = placed.alignment.map - Stretch(size, placed.outer->frame());
  const std::array<cv::Point, 4> corners{
      {{0, 0}, {size.width, 0}, {0, size.height}, {size.width, size.height}}};
  return std::ranges::all_of(corners, [&](cv::Point corner) {
    return cv::norm(Apply(error, corner)) <= kMostShare * SideOf(placed.outer->frame().size());
  });
}

Relation RelationOf(const Placed& placed, const Difference& difference) {
  struct Bounds {
    double correlation;
    double level;
  };
  constexpr Bounds kUsual{0.72, kAgreeingLevel};
  constexpr Bounds kSmall{0.88, 0.35};
  constexpr double kLeastDetail = 280;
  constexpr double kGroundCorrelation = 0.55;

  const Alignment& alignment = placed.alignment;
  if (alignment.correlation < kGroundCorrelation || difference.level > kAgreeingLevel)
    return Relation::kUnrelated;
  const Bounds bounds = placed.side < kSmallSide ? kSmall : kUsual;
  if (alignment.correlation < bounds.correlation || difference.level > bounds.level ||
      alignment.detail < kLeastDetail)
    return Relation::kSameGround;
  if (difference.blemish <= kClearBlemish) return Relation::kEdited;
  const double one_sided = difference.plain < kPlainShare ? 0.6 : 0.8;
  return std::abs(difference.owner) >= one_sided ? Relation::kOverlaid : Relation::kSameGround;
}

Likeness CompareEdited(const Picture& first, const Picture& second) {
  const std::optional<Placed> placed = Place(first, second);
  if (!placed) return {};
  const auto& [inner, outer, alignment, side] = *placed;
  const bool keeps_frame = KeepsFrame(*placed);
  const auto area = [&](const Picture* picture) {
    return keeps_frame ? picture->frame() : picture->content();
  };
  const Layers layers = StackAreas(*inner, area(inner), *outer, area(outer), alignment.map);
  const Difference difference = DifferenceOf(MatchColours(layers));
  const Relation relation = RelationOf(*placed, difference);
  if (relation == Relation::kEdited && keeps_frame && AreSame(DifferenceOf(layers), side))
    return {Relation::kSame, difference.blemish};
  const int seniority =
      SeniorityOf(*inner, *outer, alignment.map, relation == Relation::kOverlaid ? difference.owner : 0);
  return {relation, difference.blemish, inner == &first ? seniority : -seniority};
}

}  // namespace

std::shared_ptr<const Picture> ReadPicture(std::string_view thumbnail) {
  if (thumbnail.empty()) return nullptr;
  const WithoutIpp plain;
  try {
    const cv::Mat3b colours =
        cv::imdecode(cv::_InputArray(reinterpret_cast<const std::uint8_t*>(thumbnail.data()),
                                     static_cast<int>(thumbnail.size())),
                     cv::IMREAD_COLOR);
    return colours.empty() ? nullptr : std::make_shared<const Picture>(colours);
  } catch (const cv::Exception&) {
    return nullptr;
  }
}

Likeness Compare(const Picture& first, const Picture& second, Edits edits) {
  constexpr double kGroundEdges = 0.08;
  if (first.IsBlank() || second.IsBlank()) return {};
  const WithoutIpp plain;
  Likeness likeness;
  if (FramesMayAgree(first, second)) {
    const Difference frames = DifferenceOf(StackFrames(first, second));
    if (AreSame(frames, SideOf((first.frame() & second.frame()).size())))
      return {Relation::kSame, frames.blemish};
    if (frames.level <= kAgreeingLevel && frames.agreed >= kGroundEdges)
      likeness = {Relation::kSameGround, frames.blemish};
  }
  if (edits == Edits::kIgnore) return likeness;
  return std::max(likeness, CompareEdited(first, second),
                  [](const Likeness& a, const Likeness& b) { return a.relation < b.relation; });
}

}  // namespace hack
