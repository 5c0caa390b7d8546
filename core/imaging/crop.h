#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/codecs/header.h"

namespace hack {

struct Raster;

// A rectangle in an upright picture.
struct PictureBox {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
  bool relative = false;  // in shares of the picture's sides, and not in pixels
  int frame_width = 0;    // of the picture that it was drawn on, if that is known
  int frame_height = 0;
};

// Cuts parts out of a picture that it decodes once. Both functions throw Error with a reason for users.
class Cropper {
 public:
  // A larger part is shrunk to this. Encoders see far less.
  static constexpr int kLongestSide = 1024;

  Cropper(std::string_view file, const ImageHeader& header);
  Cropper(const Cropper&) = delete;
  Cropper& operator=(const Cropper&) = delete;
  ~Cropper();

  // A lossless file. It keeps a sensor's values and bands, for which a model makes its own choice.
  std::string Cut(const PictureBox& box) const;

 private:
  std::unique_ptr<Raster> raster_;  // as it is stored, and not upright
};

}  // namespace hack
