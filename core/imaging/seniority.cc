#include "core/imaging/seniority.h"

#include <algorithm>
#include <array>

namespace hack {
namespace {

// The mean gap between a pixel's highest and lowest channel.
double Colourfulness(const Picture& picture) {
  const cv::Mat3b content = picture.colours()(picture.content());
  double sum = 0;
  for (const cv::Vec3b& colour : content) sum += std::ranges::max(colour.val) - std::ranges::min(colour.val);
  return sum / content.size().area();
}

double ShareCutOff(const Picture& picture) {
  const cv::Mat levels = picture.colours()(picture.content()).reshape(1);
  return static_cast<double>(cv::countNonZero((levels > 250) | (levels < 5))) / levels.size().area();
}

double ShareOfMargins(const Picture& picture) {
  return 1 - static_cast<double>(picture.content().area()) / picture.frame().area();
}

}  // namespace

int SeniorityOf(const Picture& first, const Picture& second, const PixelMap& map, double owner) {
  constexpr double kGreyLevels = 1;
  const auto is_coloured = [](const Picture& picture) {
    return Colourfulness(picture) > kGreyLevels ? 1.0 : 0.0;
  };
  struct Sign {
    double lead;   // of the first
    double least;  // that counts
  };
  // The surest comes first.
  const std::array<Sign, 5> signs{{
      {is_coloured(first) - is_coloured(second), 0},
      {ScaleOf(map) * SideOf(first.content().size()) / SideOf(second.content().size()) - 1, 0.04},
      {-owner, 0.6},
      {ShareOfMargins(second) - ShareOfMargins(first), 0.06},
      {ShareCutOff(second) - ShareCutOff(first), 0.005},
  }};
  for (const auto [lead, least] : signs) {
    if (std::abs(lead) > least) return lead > 0 ? 1 : -1;
  }
  return 0;
}

}  // namespace hack
