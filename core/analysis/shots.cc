#include "core/analysis/shots.h"

#include <algorithm>

#include "core/errors/error.h"

namespace hack {
namespace {

constexpr float kWhiteLevel = 255;

// As if `guest` were among the shots `guests` times.
Shot MedianWithGuests(std::span<const Shot> shots, const Shot& guest, std::size_t guests) {
  Shot median;
  std::vector<float> values;
  for (const auto measure : kShotMeasures) {
    values.assign(guest.IsMeasured() ? guests : 0, guest.*measure);
    for (const Shot& shot : shots) {
      if (shot.IsMeasured()) values.push_back(shot.*measure);
    }
    if (values.empty()) return {};
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    median.*measure = *middle;
  }
  return median;
}

// Near black and white a real scene is squeezed into few levels, so less detail is enough there.
bool IsBlankShot(const Shot& shot, const Shot& usual) {
  const float room = std::min(shot.brightness, kWhiteLevel - shot.brightness);
  return shot.detail < 1 + 0.04F * room && shot.detail < usual.detail / 4;
}

// Among very large photos, a picture need not be as small to be a thumbnail.
bool IsTinyShot(const Shot& shot, const Shot& usual) {
  return shot.size < usual.size / 3.5F && shot.size < std::clamp(usual.size / 10, 128.0F, 360.0F);
}

// Edges in a picture of a few dozen pixels cannot be measured as wider than four or five of them.
bool IsBlurryShot(const Shot& shot, const Shot& usual) {
  const float least_pixels = shot.size < 64 ? 3.3F : 5;
  return shot.blur > least_pixels * shot.grain && shot.blur > 2.5F * usual.blur;
}

// Exposures vary more among pictures that are dim to begin with.
bool IsDarkShot(const Shot& shot, const Shot& usual) {
  constexpr float kDimHighlights = 90;
  const float times = usual.highlights < 1.5F * kDimHighlights ? 5 : 2.7F;
  return shot.highlights < kDimHighlights && shot.highlights < usual.highlights / times &&
         shot.brightness < usual.brightness / 2;
}

// Either nothing dark is left, or most of the picture is burnt out and the rest is pale. On a white ground
// the second says nothing, and the subject may be white too.
bool IsOverexposedShot(const Shot& shot, const Shot& usual) {
  const bool white_ground = usual.burnt > 0.2F;
  const bool washed_out = shot.shadows > (white_ground ? 195.0F : 160.0F) &&
                          kWhiteLevel - shot.shadows < (kWhiteLevel - usual.shadows) / 2;
  const bool burnt_out =
      !white_ground && shot.burnt > 0.5F && shot.burnt + shot.shadows / kWhiteLevel > 0.85F;
  return washed_out || burnt_out;
}

}  // namespace

Shot MedianShot(std::span<const Shot> shots) { return MedianWithGuests(shots, {}, 0); }

// The share that grows with the class keeps it from taking dirt for normal where chance has put more there.
UsualShot::UsualShot(std::span<const Shot> own, const Shot& set_median)
    : usual_(MedianWithGuests(own, set_median, 4 + own.size() / 10)) {}

std::vector<float> UsualShot::Save() const {
  if (!usual_.IsMeasured()) return {};
  const auto values = ValuesOf(usual_);
  return {values.begin(), values.end()};
}

UsualShot UsualShot::Load(std::span<const float> values) {
  UsualShot loaded;
  if (values.empty()) return loaded;
  const std::optional<Shot> usual = ShotFrom(values);
  if (!usual) throw Error(ErrorCode::kCorrupt, "a class's usual shot is damaged");
  loaded.usual_ = *usual;
  return loaded;
}

std::vector<Finding> UsualShot::Judge(const Shot& shot) const {
  if (!shot.IsMeasured() || !usual_.IsMeasured()) return {};
  if (IsBlankShot(shot, usual_)) return {Finding::kBlank};
  const bool tiny = IsTinyShot(shot, usual_);
  std::vector<Finding> findings;
  if (!tiny && IsBlurryShot(shot, usual_)) findings.push_back(Finding::kBlurry);
  if (IsDarkShot(shot, usual_)) findings.push_back(Finding::kDark);
  if (IsOverexposedShot(shot, usual_)) findings.push_back(Finding::kOverexposed);
  if (tiny) findings.push_back(Finding::kTiny);
  return findings;
}

}  // namespace hack
