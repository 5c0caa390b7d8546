#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/features/features.h"
#include "core/neighbours/neighbours.h"

namespace hack {

// A class's bank is its first sound rows in hash order: a random sample that no seed changes.
inline constexpr std::size_t kBankSize = 512;
inline constexpr std::size_t kUnlabelledBankSize = 2048;  // it has every kind to cover

// What ties an image's direction to the data, in an unlabelled model.
struct Bearing {
  int kind = 0;  // from 1; 0 for no bearing
  double angle = 0;

  bool operator==(const Bearing&) const = default;
};

// What ties an image's radius to the data, before it is standardised over the class.
struct Anchors {
  float remoteness = 0;  // log of the mean distance to the nearest images of the class
  float contrast = 0;    // that, minus the same for the rival classes; zero with no rivals
  Bearing bearing;

  bool operator==(const Anchors&) const = default;
};

Anchors AnchorsFrom(const Neighbourhood& own, const Neighbourhood& rivals);

std::vector<Anchors> MeasureAnchors(const Features& queries, const Features& bank,
                                    std::span<const Features> rival_banks);

struct Moments {
  float mean = 0;
  float deviation = 1;

  double Standardise(double value) const { return (value - mean) / deviation; }
};

// Of logarithms, or of other values whose usual deviation is about 0.2. A few lean on that.
Moments MomentsOf(std::span<const double> values);

// The centre and spread that standardise one class's anchors.
struct AnchorScale {
  Anchors mean;
  Anchors deviation;
};

AnchorScale ScaleOf(std::span<const Anchors> members);

}  // namespace hack
