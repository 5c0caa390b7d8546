#pragma once

#include "core/imaging/picture.h"

namespace hack {

// For imaging/ only.
struct Alignment {
  PixelMap map;            // from the inner picture to the outer
  double correlation = 0;  // of their textures where they overlap
  double detail = 0;       // about how many values of the overlap are not flat
};

// Improves a map that is right to within a value or two of the textures, by Gauss-Newton steps that give
// little weight to the places where the pictures differ.
Alignment Align(const Texture& inner, const Texture& outer, const PixelMap& map);

}  // namespace hack
