#include "core/evidence/yardstick.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/analysis/ranking.h"
#include "core/encoders/saved_values.h"
#include "core/geometry/packing.h"
#include "core/head/polar_head.h"

namespace hack {
namespace {

constexpr const char* kYardstickScales = "yardstick.scales";
constexpr const char* kYardstickOddness = "yardstick.oddness";
constexpr const char* kYardstickNorms = "yardstick.norms";
constexpr const char* kYardstickRegions = "yardstick.regions";

// The norm within which that share of the particles lie.
double ParticleNorm(double share) {
  return 2 * std::asinh(std::sinh(std::atanh(kPackingRadius)) * std::sqrt(share));
}

// Among the members of a class, being clear of the others says little about being typical. So these clues
// count only once they are a deviation worse than usual.
double IfWorse(double deviations) { return Softplus(deviations - 1); }

}  // namespace

Yardstick::Yardstick(std::span<const Clues> sound, std::span<const double> encoder_norms, Spread topic)
    : topic_(topic) {
  constexpr float kEncoderSay = 1.5F;  // about the deviation of the rest together
  const auto moments_of = [&](const std::function<double(const Clues&)>& part) {
    std::vector<double> values(sound.size());
    std::ranges::transform(sound, values.begin(), part);
    return MomentsOf(values);
  };
  moments_[kRemoteness] = moments_of([](const Clues& image) { return image.anchors.remoteness; });
  moments_[kContrast] = moments_of([](const Clues& image) { return image.anchors.contrast; });
  moments_[kSupport] =
      moments_of([](const Clues& image) { return image.label.value_or(LabelVerdict()).support; });
  if (!encoder_norms.empty()) {
    moments_[kEncoder] = MomentsOf(encoder_norms);
    encoder_say_ = kEncoderSay;
  }
  std::vector<double> oddest;
  for (const Clues& image : sound) {
    if (image.regions) oddest.push_back(image.regions->oddest);
  }
  if (!oddest.empty()) regions_ = SpreadOfRegions(std::move(oddest));
  std::vector<double> oddness(sound.size());
  for (std::size_t i = 0; i < sound.size(); ++i)
    oddness[i] = Oddness(sound[i], encoder_norms.empty() ? 0 : encoder_norms[i]);
  PlaceKnots(std::move(oddness));
}

// The inner nine tenths of the members get the particles' norms. The outlier threshold is a fence beyond
// them, in proportion to how far they reach past the median, so a varied class gets more room.
void Yardstick::PlaceKnots(std::vector<double> oddness) {
  constexpr int kKnots = 24;
  constexpr double kInnerShare = 0.9;
  constexpr double kFenceReach = 1.15;
  constexpr double kNearestFence = 3;  // from the median, for a class too small to say
  constexpr double kSteepest = 5;      // or else rounding would show in the norms of a class with ties
  const auto count = static_cast<double>(oddness.size());
  const Percentiles members(std::move(oddness));
  const auto add = [&](double at, double norm) {
    if (!knot_norms_.empty())
      at = std::max(at, knot_oddness_.back() + (norm - knot_norms_.back()) / kSteepest);
    knot_oddness_.push_back(static_cast<float>(at));
    knot_norms_.push_back(static_cast<float>(norm));
  };
  for (int knot = 0; knot <= (count > 1 ? kKnots : 0); ++knot) {
    const double share = kInnerShare * std::pow(static_cast<double>(knot) / kKnots, 2);
    add(members.Quantile(share), ParticleNorm((share * (count - 1) + 0.5) / count));
  }
  const double median = members.Quantile(0.5);
  const double outer = members.Quantile(kInnerShare);
  add(std::max(outer + kFenceReach * (outer - median), median + kNearestFence), kOutlierNorm);
}

Yardstick::Yardstick(std::string_view safetensors) {
  const TensorViews tensors = ReadSafetensors(safetensors);
  const std::vector<float> scales = FloatsIn(tensors, kYardstickScales);
  RequireIntact(scales.size() == 2 * kParts + 3, kYardstickScales);
  auto next = scales.begin();
  for (Moments& moments : moments_) {
    moments = {*next++, *next++};
    RequireIntact(moments.deviation > 0, kYardstickScales);
  }
  topic_ = {*next++, *next++};
  encoder_say_ = *next;
  RequireIntact(topic_.width > 0, kYardstickScales);
  knot_oddness_ = FloatsIn(tensors, kYardstickOddness);
  knot_norms_ = FloatsIn(tensors, kYardstickNorms);
  RequireIntact(knot_norms_.size() >= 2 && knot_oddness_.size() == knot_norms_.size() &&
                    std::ranges::is_sorted(knot_oddness_) && std::ranges::min(knot_norms_) >= 0,
                kYardstickNorms);
  if (!tensors.contains(kYardstickRegions)) return;
  const std::vector<float> regions = FloatsIn(tensors, kYardstickRegions);
  RequireIntact(regions.size() == 2 && regions[1] > 0, kYardstickRegions);
  regions_ = {regions[0], regions[1]};
}

std::string Yardstick::AddTo(std::string_view safetensors) const {
  std::vector<float> scales;
  for (const Moments& moments : moments_) scales.insert(scales.end(), {moments.mean, moments.deviation});
  scales.insert(scales.end(),
                {static_cast<float>(topic_.middle), static_cast<float>(topic_.width), encoder_say_});
  TensorViews tensors{{kYardstickScales, ViewOf(scales)},
                      {kYardstickOddness, ViewOf(knot_oddness_)},
                      {kYardstickNorms, ViewOf(knot_norms_)}};
  const Spread spread = regions_.value_or(Spread());
  const std::array regions{static_cast<float>(spread.middle), static_cast<float>(spread.width)};
  if (regions_) tensors[kYardstickRegions] = ViewOf(regions);
  return Joined(safetensors, tensors);
}

double Yardstick::Oddness(const Clues& image, double encoder_norm) const {
  constexpr double kFarthestEncoderNorm = 1e6;  // also where it has overflowed
  constexpr double kHandicap = 1.5;  // of the whole image beside its oddest region, which says more of a part
  double oddness =
      moments_[kRemoteness].Standardise(image.anchors.remoteness) +
      encoder_say_ * moments_[kEncoder].Standardise(std::fmin(encoder_norm, kFarthestEncoderNorm));
  if (image.label) {
    oddness += IfWorse(moments_[kContrast].Standardise(image.anchors.contrast)) +
               IfWorse(-moments_[kSupport].Standardise(image.label->support));
  }
  if (!regions_) return oddness;
  return image.regions ? std::max(oddness - kHandicap, regions_->Widths(image.regions->oddest))
                       : oddness - kHandicap;
}

double Yardstick::NormAt(double oddness) const {
  constexpr double kHalfwayOddness = 8;  // past the fence: there the norm is halfway to kOffTopicNorm
  const std::size_t above = std::ranges::upper_bound(knot_oddness_, oddness) - knot_oddness_.begin();
  if (above == 0) return knot_norms_.front() / (1 + knot_oddness_.front() - oddness);
  if (above == knot_norms_.size()) {
    const double past = oddness - knot_oddness_.back();
    return std::lerp(kOutlierNorm, kOffTopicNorm, past / (past + kHalfwayOddness));
  }
  return std::lerp(double{knot_norms_[above - 1]}, double{knot_norms_[above]},
                   (oddness - knot_oddness_[above - 1]) / (knot_oddness_[above] - knot_oddness_[above - 1]));
}

// Among parts that are all alike, one flaw or another framing can take a picture as far out as another thing
// would. So one whose patches are mostly usual is not off-topic.
double Yardstick::NormOf(const Clues& image, double encoder_norm) const {
  constexpr double kRampSlope = 4;  // of the norm, in the last widths before an image is off-topic
  const double norm = NormAt(Oddness(image, encoder_norm));
  if (regions_ && image.regions && RegionNorm(image.regions->usual) < kOutlierNorm) return norm;
  const double past_topic = topic_.Widths(image.from_all) - kOffTopicWidths;
  if (past_topic > 0) return kOffTopicNorm + std::log1p(past_topic);
  return std::max(norm, kOffTopicNorm + kRampSlope * past_topic);
}

double Yardstick::RegionNorm(double distance) const {
  return NormAt(regions_.value_or(Spread()).Widths(distance));
}

double Yardstick::RegionAt(double norm) const {
  constexpr int kHalvings = 48;
  double low = 0;
  double high = 1e3;
  for (int step = 0; step < kHalvings; ++step)
    (RegionNorm((low + high) / 2) < norm ? low : high) = (low + high) / 2;
  return high;
}

bool Yardstick::HasLocalFlaw(const Clues& image) const {
  return regions_ && image.regions && RegionNorm(image.regions->oddest) > kOutlierNorm &&
         RegionNorm(image.regions->usual) < kOutlierNorm;
}

}  // namespace hack
