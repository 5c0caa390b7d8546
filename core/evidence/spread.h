#pragma once

#include <vector>

namespace hack {

// Where some distances lie, by measures that a few far ones do not move.
struct Spread {
  double middle = 0;  // the median
  double width = 1;   // from there to the 84th percentile, which is one deviation of a normal distribution

  double Widths(double value) const { return (value - middle) / width; }
  double At(double widths) const { return middle + widths * width; }
};

// Of the values that lie within `widths` of their own middle. It starts from the lower 55% and takes in more
// until it meets a gap, so that it holds when nearly half of the values are far. There must be at least one.
Spread SpreadOf(std::vector<double> values, double widths = 3.5);

// In many dimensions all distances are nearly equal, and a few widths are no real gap. This has a width of
// at least a fifth of the middle.
Spread Broadened(Spread spread);

// Of pictures' oddest regions, as multiples of a usual distance. However alike they are, its middle is at
// least 1, and its width a twenty-fifth of that, or more if they are too few to tell.
Spread SpreadOfRegions(std::vector<double> oddest);

// A picture whose oddest region lies this far out is not learnt from.
inline constexpr double kFlawedRegionWidths = 3.5;

}  // namespace hack
