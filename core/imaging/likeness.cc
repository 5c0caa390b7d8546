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

// A turn about the middle of the picture's content.
PixelMap Tilt(const Picture& picture, double degrees) {
  const cv::Rect2f content = picture.content();
  const cv::Matx23d turn = cv::getRotationMatrix2D_((content.tl() + content.br()) / 2, degrees, 1);
  return {turn(0, 0), turn(0, 1), turn(0, 2), turn(1, 0), turn(1, 1), turn(1, 2), 0, 0, 1};
}

// Aligns the coarsest textures from each of the best guesses. The search knows only quarter turns, so if none
// fits well, the best is tried again at a slant.
Placed PlaceRoughly(const Picture& first, const Picture& second) {
  constexpr std::size_t kMostGuesses = 3;
  constexpr double kLeastGuess = 0.45;
  constexpr double kRunnerUp = 0.08;
  constexpr double kGoodFit = 0.85;
  constexpr double kTiltDegrees = 10;
  Placed placed;
  const auto align = [&](const Overlap& guess, double degrees) {
    const Alignment aligned = Align(guess.inner->ladder().front(), guess.outer->ladder()[guess.rung],
                                    guess.map * Tilt(*guess.inner, degrees));
    if (aligned.correlation > placed.alignment.correlation) placed = {guess.inner, guess.outer, aligned};
  };
  const std::vector<Overlap> guesses = SearchOverlaps(first, second);
  if (guesses.empty() || guesses.front().correlation < kLeastGuess) return placed;
  for (std::size_t i = 0; i < std::min(kMostGuesses, guesses.size()); ++i) {
    if (guesses[i].correlation >= guesses.front().correlation - kRunnerUp) align(guesses[i], 0);
  }
  for (const double degrees : {kTiltDegrees, -kTiltDegrees}) {
    if (placed.alignment.correlation < kGoodFit) align(guesses.front(), degrees);
  }
  return placed;
}

// Two shots of one thing agree in outline and part ways in finer detail, so most pairs drop out early.
std::optional<Placed> PlaceFinely(Placed placed) {
  struct Scale {
    double side;
    double least_before;  // the correlation that the scale before must have reached
  };
  constexpr std::array<Scale, 2> kScales{{{32, 0.6}, {64, 0.62}}};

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

// How far the map is from laying one frame on the other, as a share of their side.
double ShiftOf(const Placed& placed) {
  const cv::Size size = placed.inner->frame().size();
  const PixelMap error = placed.alignment.map - Stretch(size, placed.outer->frame());
  double shift = 0;
  for (const cv::Point corner :
       {cv::Point(0, 0), {size.width, 0}, {0, size.height}, {size.width, size.height}})
    shift = std::max(shift, cv::norm(Apply(error, corner)));
  return shift / SideOf(placed.outer->frame().size());
}

// The less detail two pictures have, the more closely it must agree. A digit has too little at any rate.
bool AreOnePicture(const Placed& placed, const Difference& difference) {
  struct Bounds {
    double side;
    double detail;
    double correlation;
    double level;
  };
  constexpr std::array<Bounds, 4> kEnough{{{kSmallSide, 400, 0.72, kAgreeingLevel},
                                           {kSmallSide, 400, 0.6, 0.45},
                                           {0, 420, 0.8, 0.75},
                                           {0, 280, 0.88, 0.35}}};
  return std::ranges::any_of(kEnough, [&](const Bounds& bounds) {
    return placed.side >= bounds.side && placed.alignment.detail >= bounds.detail &&
           placed.alignment.correlation >= bounds.correlation && difference.level <= bounds.level;
  });
}

// In a document or a drawing, which is largely flat, it is plain to see whose each mark is.
bool IsOneSided(const Difference& difference) {
  constexpr double kPlainShare = 0.3;
  return difference.plain >= kPlainShare ? std::abs(difference.owner) >= 0.7 : difference.contested < 0.15;
}

Relation RelationOf(const Placed& placed, const Difference& difference) {
  constexpr double kGroundCorrelation = 0.62;
  constexpr double kOverlaidCorrelation = 0.72;
  constexpr double kOverlaidDetail = 400;
  const Alignment& alignment = placed.alignment;
  if (AreOnePicture(placed, difference)) {
    if (difference.blemish <= kClearBlemish) return Relation::kEdited;
    const bool is_overlaid = alignment.correlation >= kOverlaidCorrelation &&
                             alignment.detail >= kOverlaidDetail && IsOneSided(difference);
    return is_overlaid ? Relation::kOverlaid : Relation::kSameGround;
  }
  const bool shares_ground = placed.side >= kSmallSide && alignment.correlation >= kGroundCorrelation &&
                             difference.level <= kAgreeingLevel;
  return shares_ground ? Relation::kSameGround : Relation::kUnrelated;
}

// An edit keeps the frame exactly or changes it much, and leaves only what compression does.
bool MayBeRetake(double shift, const Difference& difference) {
  constexpr double kLeastShift = 0.004;
  constexpr double kMostShift = 0.07;
  constexpr double kMostEditedLevel = 0.35;
  return (shift > kLeastShift && shift < kMostShift) || difference.level > kMostEditedLevel;
}

// The seniority is that of `first`, which is one of the two.
Likeness ComparePlaced(const Picture& first, const Placed& roughly) {
  constexpr double kResizedShift = 0.015;
  const std::optional<Placed> placed = PlaceFinely(roughly);
  if (!placed) return {};
  const auto& [inner, outer, alignment, side] = *placed;
  const double shift = ShiftOf(*placed);
  const bool keeps_frame = shift <= kResizedShift;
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
  return {relation,
          difference.blemish,
          inner == &first ? seniority : -seniority,
          difference.area,
          relation >= Relation::kOverlaid && MayBeRetake(shift, difference),
          difference.level};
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
    const double side = SideOf((first.frame() & second.frame()).size());
    const Difference frames = DifferenceOf(StackFrames(first, second));
    if (AreSame(frames, side)) return {Relation::kSame, frames.blemish};
    if (frames.level <= kAgreeingLevel && frames.agreed >= kGroundEdges)
      likeness = {.relation = Relation::kSameGround, .blemish = frames.blemish, .area = frames.area};
    // Resizing can shift a picture by a fraction of a pixel, which shows at its sharpest edges.
    if (edits == Edits::kIgnore && side >= kSmallSide && frames.blemish < 2 * kClearBlemish) {
      const Likeness aligned =
          ComparePlaced(first, {&first, &second, {Stretch(first.frame().size(), second.frame()), 1}});
      if (aligned.relation == Relation::kSame) return aligned;
    }
  }
  if (edits == Edits::kIgnore) return likeness;
  const Likeness edited = ComparePlaced(first, PlaceRoughly(first, second));
  return edited.relation >= likeness.relation ? edited : likeness;
}

}  // namespace hack
