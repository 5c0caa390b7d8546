#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/evidence/clues.h"
#include "core/evidence/spread.h"

namespace hack {

// Norms mean the same in every screened class. The particles end at 1.99.
inline constexpr double kOutlierNorm = 2.6;  // the usual threshold
inline constexpr double kOffTopicNorm = 4;   // only what is far from every class lies beyond it

// With --false-alarm, an image whose region has a norm past this is not counted among the good ones.
inline constexpr double kPlainDefectNorm = 2.85;

// An image is off-topic if its distance from all classes is this many widths past the usual one.
inline constexpr double kOffTopicWidths = 3.25;

// Turns one class's clues into norms, so that its sound members fill the disk as evenly as the particles do.
class Yardstick {
 public:
  // `sound` are the clues of those members, and `encoder_norms` what the encoder gave them; empty if that has
  // no say. `topic` is of Clues::from_all.
  Yardstick(std::span<const Clues> sound, std::span<const double> encoder_norms, Spread topic);

  // From what AddTo() gave. Throws Error if that is damaged.
  explicit Yardstick(std::string_view safetensors);
  std::string AddTo(std::string_view safetensors) const;

  double NormOf(const Clues& image, double encoder_norm) const;

  // These three are for a class whose members had regions.
  bool HasRegions() const { return regions_.has_value(); }
  // The norm that a region at this distance would give by itself, and the reverse.
  double RegionNorm(double distance) const;
  double RegionAt(double norm) const;

  // Whether it is past the usual threshold for some part of it, while most of it is as it should be.
  bool HasLocalFlaw(const Clues& image) const;

 private:
  enum Part : std::uint8_t { kRemoteness, kContrast, kSupport, kEncoder, kParts };

  double Oddness(const Clues& image, double encoder_norm) const;
  double NormAt(double oddness) const;
  void PlaceKnots(std::vector<double> oddness);

  std::array<Moments, kParts> moments_;
  float encoder_say_ = 0;
  Spread topic_;
  std::optional<Spread> regions_;
  // Both rise. The last is at kOutlierNorm.
  std::vector<float> knot_oddness_;
  std::vector<float> knot_norms_;
};

}  // namespace hack
