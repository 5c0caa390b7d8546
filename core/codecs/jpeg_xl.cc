#include <jxl/decode.h>

#include <opencv2/core.hpp>

#include "core/codecs/codecs.h"
#include "core/codecs/colour.h"

namespace hack {
namespace {

class JxlReader {
 public:
  JxlReader(std::string_view file, int events) : decoder_(JxlDecoderCreate(nullptr), JxlDecoderDestroy) {
    if (!decoder_) throw std::bad_alloc();
    Require(JxlDecoderSubscribeEvents(get(), JXL_DEC_BASIC_INFO | events));
    Require(JxlDecoderSetInput(get(), FirstByteOf(file), file.size()));
    JxlDecoderCloseInput(get());
    GoOnTo(JXL_DEC_BASIC_INFO);
    Require(JxlDecoderGetBasicInfo(get(), &info_));
  }

  JxlDecoder* get() const { return decoder_.get(); }
  const JxlBasicInfo& info() const { return info_; }

  static void Require(JxlDecoderStatus status, JxlDecoderStatus wanted = JXL_DEC_SUCCESS) {
    if (status != wanted) throw Undecodable("JPEG XL");
  }
  void GoOnTo(JxlDecoderStatus event) const { Require(JxlDecoderProcessInput(get()), event); }

  int Depth() const {
    if (info_.exponent_bits_per_sample > 0) return CV_32F;
    return info_.bits_per_sample > 8 ? CV_16U : CV_8U;
  }

  // Of the samples that it will give.
  std::string Profile() const {
    JxlColorEncoding points{};  // NOLINT(bugprone-invalid-enum-default-initialization): libjxl fills it
    if (JxlDecoderGetColorAsEncodedProfile(get(), JXL_COLOR_PROFILE_TARGET_DATA, &points) ==
            JXL_DEC_SUCCESS &&
        points.color_space == JXL_COLOR_SPACE_RGB && points.primaries != JXL_PRIMARIES_CUSTOM &&
        points.transfer_function != JXL_TRANSFER_FUNCTION_GAMMA)
      return ProfileOfCodePoints(points.primaries, points.transfer_function);
    std::size_t size = 0;
    if (JxlDecoderGetICCProfileSize(get(), JXL_COLOR_PROFILE_TARGET_DATA, &size) != JXL_DEC_SUCCESS)
      return "";
    std::string profile(size, '\0');
    Require(JxlDecoderGetColorAsICCProfile(get(), JXL_COLOR_PROFILE_TARGET_DATA,
                                           reinterpret_cast<std::uint8_t*>(profile.data()), size));
    return profile;
  }

 private:
  std::unique_ptr<JxlDecoder, void (*)(JxlDecoder*)> decoder_;
  JxlBasicInfo info_{.orientation = JXL_ORIENT_IDENTITY};
};

}  // namespace

ImageHeader ReadJpegXl(std::string_view file) {
  const JxlReader reader(file, 0);
  return {.width = reader.info().xsize,
          .height = reader.info().ysize,
          .sample_bytes = static_cast<std::uint64_t>(CV_ELEM_SIZE1(reader.Depth()))};
}

// libjxl turns the picture upright itself.
Raster DecodeJpegXl(const Encoded& image) {
  const JxlReader reader(image.file, JXL_DEC_COLOR_ENCODING | JXL_DEC_FULL_IMAGE);
  const JxlBasicInfo& info = reader.info();
  for (std::uint32_t i = 0; i < info.num_extra_channels; ++i) {
    JxlExtraChannelInfo extra{};
    JxlReader::Require(JxlDecoderGetExtraChannelInfo(reader.get(), i, &extra));
    if (extra.type == JXL_CHANNEL_BLACK) throw Unsupported("JPEG XL", "CMYK inks");
  }
  reader.GoOnTo(JXL_DEC_COLOR_ENCODING);
  if (info.uses_original_profile == JXL_FALSE) {  // a lossy file can be decoded to any colours
    const bool is_grey = info.num_color_channels == 1;
    const JxlColorEncoding srgb{.color_space = is_grey ? JXL_COLOR_SPACE_GRAY : JXL_COLOR_SPACE_RGB,
                                .white_point = JXL_WHITE_POINT_D65,
                                .primaries = JXL_PRIMARIES_SRGB,
                                .transfer_function = JXL_TRANSFER_FUNCTION_SRGB,
                                .rendering_intent = JXL_RENDERING_INTENT_RELATIVE};
    JxlReader::Require(JxlDecoderSetPreferredColorProfile(reader.get(), &srgb));
  }
  const int depth = reader.Depth();
  const int colours = static_cast<int>(info.num_color_channels);
  const int channels = colours + (info.alpha_bits > 0 ? 1 : 0);
  Raster raster{.samples = cv::Mat(static_cast<int>(info.ysize), static_cast<int>(info.xsize),
                                   CV_MAKETYPE(depth, channels)),
                .alpha = channels > colours ? colours : -1,
                .premultiplied = info.alpha_premultiplied == JXL_TRUE,
                .white = depth == CV_16U && info.bits_per_sample != 16 ? UINT16_MAX : 0.0,
                .profile = reader.Profile()};
  JxlPixelFormat format{static_cast<std::uint32_t>(channels), JXL_TYPE_FLOAT, JXL_NATIVE_ENDIAN, 0};
  if (depth != CV_32F) format.data_type = depth == CV_8U ? JXL_TYPE_UINT8 : JXL_TYPE_UINT16;
  reader.GoOnTo(JXL_DEC_NEED_IMAGE_OUT_BUFFER);
  JxlReader::Require(JxlDecoderSetImageOutBuffer(reader.get(), &format, raster.samples.data,
                                                 raster.samples.total() * raster.samples.elemSize()));
  reader.GoOnTo(JXL_DEC_FULL_IMAGE);
  return raster;
}

}  // namespace hack
