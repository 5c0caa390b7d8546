#pragma once

#include "core/imaging/picture.h"

namespace hack {

// For imaging/ only. Two pictures laid over each other, at the resolution of the coarser.
struct Layers {
  cv::Mat3f first;
  cv::Mat3f second;
  cv::Mat1b shared;       // not 0 where both show something
  double recoloured = 0;  // how many levels MatchColours() changed a pixel by, on average
};

// The whole frames, one stretched over the other.
Layers StackFrames(const Picture& first, const Picture& second);

// An area of the first, and what the map finds for it in an area of the second.
Layers StackAreas(const Picture& first, cv::Rect first_area, const Picture& second, cv::Rect second_area,
                  const PixelMap& map);

// Changes the brightness, contrast and colours of one layer to those of the other, as far as one rule for the
// whole picture can.
Layers MatchColours(Layers layers);

// The blemish above which two layers differ in some place.
inline constexpr double kClearBlemish = 4;
// The level above which they do not agree anywhere near enough to be one picture.
inline constexpr double kAgreeingLevel = 1.1;

struct Difference {
  double level = 0;    // what most of the area stays within, as a multiple of what compression may leave
  double worst = 0;    // the largest, in the same unit
  double blemish = 0;  // the largest, as a multiple of the usual one in this pair
  double plain = 0;    // the share of the area that is flat in both
  double agreed = 0;   // the share that has an edge on which they agree
  // The rest is about the places that are clearly blemished.
  double area = 0;       // their share of the whole
  double owner = 0;      // from 1 if only the first layer has something added there, to -1 if only the second
  double contested = 0;  // up to 0.5, if some of them plainly belong to one layer and as many to the other
};

Difference DifferenceOf(const Layers& layers);

}  // namespace hack
