#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hack {

// How a picture was taken, whatever it shows. Levels are from 0 to 255. docs/shots.md has the method.
struct Shot {
  float size = 0;        // the side of a square with as many pixels as the file; 0 if nothing was measured
  float brightness = 0;  // the mean grey level
  float highlights = 0;  // the level that the brightest pixels reach, in any colour
  float shadows = 0;     // the grey level of the darkest pixels
  float burnt = 0;       // the share of the pixels that have a colour at the top of its range
  float detail = 0;      // the strongest feature that is neither noise nor even shading, in levels
  float blur = 0;        // the width of the sharpest edges as a share of `size`, or 0 if they are sharp
  float grain = 0;       // the width of the finest pixel that was examined, likewise

  bool IsMeasured() const { return size > 0; }
  bool operator==(const Shot&) const = default;
};

// In the order in which the cache and models store them.
inline constexpr std::array kShotMeasures{&Shot::size,  &Shot::brightness, &Shot::highlights, &Shot::shadows,
                                          &Shot::burnt, &Shot::detail,     &Shot::blur,       &Shot::grain};

std::array<float, kShotMeasures.size()> ValuesOf(const Shot& shot);

// Returns nothing unless there is a finite value, not below zero, for each measure.
std::optional<Shot> ShotFrom(std::span<const float> values);

// A shot that is not measured has no bytes, and bytes that are no shot give one that is not measured.
std::string PackShot(const Shot& shot);
Shot UnpackShot(std::string_view bytes);

}  // namespace hack
