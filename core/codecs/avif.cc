#include <avif/avif.h>

#include <array>
#include <opencv2/core.hpp>

#include "core/codecs/codecs.h"
#include "core/codecs/colour.h"
#include "core/codecs/tiff_tags.h"

namespace hack {
namespace {

// The container turns a picture anticlockwise and then mirrors it. A file with neither box may have only
// EXIF.
int OrientationOf(const avifImage& image) {
  const bool turns = (image.transformFlags & AVIF_TRANSFORM_IROT) != 0;
  const bool mirrors = (image.transformFlags & AVIF_TRANSFORM_IMIR) != 0;
  if (!turns && !mirrors)
    return OrientationIn({reinterpret_cast<const char*>(image.exif.data), image.exif.size});
  // By quarter turns: not mirrored, top with bottom, and left with right.
  constexpr std::array<std::array<int, 3>, 4> kOrientations{{{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}}};
  return kOrientations[turns ? image.irot.angle % 4 : 0][mirrors ? 1 + image.imir.axis % 2 : 0];
}

cv::Rect CleanArea(const avifImage& image) {
  avifCropRect area{0, 0, image.width, image.height};
  avifCropRect given{};
  avifDiagnostics unused{};
  if ((image.transformFlags & AVIF_TRANSFORM_CLAP) != 0 &&
      avifCropRectFromCleanApertureBox(&given, &image.clap, image.width, image.height, &unused) != 0)
    area = given;
  return cv::Rect_<std::uint32_t>(area.x, area.y, area.width, area.height);
}

}  // namespace

Raster DecodeAvif(const Encoded& image) {
  const auto decoder = Owned(avifDecoderCreate(), avifDecoderDestroy);
  if (!decoder) throw std::bad_alloc();
  const auto require = [](avifResult result) {
    if (result == AVIF_RESULT_OUT_OF_MEMORY) throw std::bad_alloc();
    if (result == AVIF_RESULT_NOT_IMPLEMENTED || result == AVIF_RESULT_REFORMAT_FAILED)
      throw Unsupported("AVIF", "an unusual colour matrix or feature");
    if (result != AVIF_RESULT_OK) throw Undecodable("AVIF", avifResultToString(result));
  };
  decoder->strictFlags = AVIF_STRICT_DISABLED;
  require(avifDecoderSetIOMemory(decoder.get(), FirstByteOf(image.file), image.file.size()));
  require(avifDecoderParse(decoder.get()));
  const avifImage& frame = *decoder->image;
  if (std::uint64_t{frame.width} * frame.height > image.header.pixels()) throw Undecodable("AVIF");
  require(avifDecoderNextImage(decoder.get()));

  const bool has_alpha = frame.alphaPlane != nullptr;
  cv::Mat samples(static_cast<int>(frame.height), static_cast<int>(frame.width),
                  CV_MAKETYPE(frame.depth > 8 ? CV_16U : CV_8U, has_alpha ? 4 : 3));
  avifRGBImage colours;
  avifRGBImageSetDefaults(&colours, &frame);
  colours.format = has_alpha ? AVIF_RGB_FORMAT_BGRA : AVIF_RGB_FORMAT_BGR;
  colours.pixels = samples.data;
  colours.rowBytes = samples.step[0];
  require(avifImageYUVToRGB(&frame, &colours));
  return {.samples = samples(CleanArea(frame)),
          .is_bgr = true,
          .alpha = has_alpha ? 3 : -1,
          .white = std::ldexp(1, static_cast<int>(frame.depth)) - 1,
          .orientation = OrientationOf(frame),
          .profile = frame.icc.size > 0
                         ? std::string(frame.icc.data, frame.icc.data + frame.icc.size)
                         : ProfileOfCodePoints(frame.colorPrimaries, frame.transferCharacteristics)};
}

}  // namespace hack
