// HEIC, and the header of the container that it shares with AVIF.

#include <libheif/heif.h>
#include <libheif/heif_properties.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <opencv2/core.hpp>
#include <span>

#include "core/codecs/byte_reader.h"
#include "core/codecs/codecs.h"
#include "core/codecs/colour.h"

namespace hack {
namespace {

void RequireHeic(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  if (error.code == heif_error_Memory_allocation_error &&
      error.subcode != heif_suberror_Security_limit_exceeded)
    throw std::bad_alloc();
  if (error.code == heif_error_Unsupported_feature || error.code == heif_error_Plugin_loading_error ||
      error.code == heif_error_Unsupported_filetype)
    throw Unsupported("HEIF",
                      std::format("a codec or feature that photos seldom have ({})", Quoted(error.message)));
  throw Undecodable("HEIC", error.message);
}

// libheif would do this before it brings the colours to full size, which shifts them in a picture of odd
// size.
cv::Mat Transformed(cv::Mat samples, const heif_context* context, heif_item_id item) {
  std::array<heif_property_id, 8> properties{};
  const int count =
      heif_item_get_transformation_properties(context, item, properties.data(), properties.size());
  for (const heif_property_id property :
       std::span(properties).first(std::clamp<int>(count, 0, properties.size()))) {
    const heif_item_property_type type = heif_item_get_property_type(context, item, property);
    if (type == heif_item_property_type_transform_rotation) {
      constexpr std::array kTurns{cv::ROTATE_90_COUNTERCLOCKWISE, cv::ROTATE_180, cv::ROTATE_90_CLOCKWISE};
      const int quarters = heif_item_get_property_transform_rotation_ccw(context, item, property) / 90;
      cv::Mat turned;
      if (quarters > 0) cv::rotate(samples, turned, kTurns.at(quarters - 1));
      if (quarters > 0) samples = turned;
    } else if (type == heif_item_property_type_transform_mirror) {
      const auto direction = heif_item_get_property_transform_mirror(context, item, property);
      cv::flip(samples, samples, direction == heif_transform_mirror_direction_horizontal ? 1 : 0);
    } else {
      cv::Point near;
      cv::Point far;
      heif_item_get_property_transform_crop_borders(context, item, property, samples.cols, samples.rows,
                                                    &near.x, &near.y, &far.x, &far.y);
      const cv::Rect whole({}, samples.size());
      const auto inside = [&](cv::Point border) { return whole.contains(border); };
      if (inside(near) && inside(far) && inside(near + far))
        samples = samples(cv::Rect(near, whole.br() - far));
    }
  }
  return samples;
}

// libde265 allocates on a thread of its own, where a failure ends the program. So this tries first.
void RequireRoomForHeic(const ImageHeader& header) {
  constexpr std::size_t kThreadBytes = 80 << 20;  // its stack, and an arena of the allocator
  void* volatile trial =
      std::malloc(kThreadBytes + 8 * header.pixels());  // NOLINT(*-no-malloc): it stays untouched
  if (trial == nullptr) throw std::bad_alloc();
  std::free(trial);  // NOLINT(*-no-malloc)
}

std::string HeicProfile(const heif_image_handle* handle, const heif_image* image) {
  std::string profile(heif_image_handle_get_raw_color_profile_size(handle), '\0');
  if (!profile.empty()) {
    RequireHeic(heif_image_handle_get_raw_color_profile(handle, profile.data()));
    return profile;
  }
  heif_color_profile_nclx* points = nullptr;
  if (heif_image_handle_get_nclx_color_profile(handle, &points).code != heif_error_Ok &&
      heif_image_get_nclx_color_profile(image, &points).code != heif_error_Ok)
    return "";
  const auto owned = Owned(points, heif_nclx_color_profile_free);
  return ProfileOfCodePoints(points->color_primaries, points->transfer_characteristics);
}

class HeicFile {
 public:
  HeicFile(std::string_view file, const ImageHeader& header) : header_(header) {
    static const heif_error started = heif_init(nullptr);
    RequireHeic(started);
    heif_context_set_max_decoding_threads(context_.get(), 0);
    // Coded pictures are padded to whole blocks, and grids to whole tiles.
    heif_security_limits& limits = *heif_context_get_security_limits(context_.get());
    limits.max_image_size_pixels = 2 * header.pixels() + (1 << 22);
    limits.max_memory_block_size = 16 * header.pixels() + (1 << 28);
    RequireHeic(
        heif_context_read_from_memory_without_copy(context_.get(), file.data(), file.size(), nullptr));
    heif_image_handle* primary = nullptr;
    RequireHeic(heif_context_get_primary_image_handle(context_.get(), &primary));
    handle_.reset(primary);
  }

  bool HasAlpha() const { return heif_image_handle_has_alpha_channel(handle_.get()) != 0; }

  Raster Decode(bool with_alpha) const {
    const bool is_deep = heif_image_handle_get_luma_bits_per_pixel(handle_.get()) > 8;
    const heif_chroma bytes = with_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    const heif_chroma words =
        with_alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE;
    const auto options = Owned(heif_decoding_options_alloc(), heif_decoding_options_free);
    options->ignore_transformations = with_alpha ? 0 : 1;
    RequireRoomForHeic(header_);
    heif_image* decoded = nullptr;
    RequireHeic(heif_decode_image(handle_.get(), &decoded, heif_colorspace_RGB, is_deep ? words : bytes,
                                  options.get()));
    const std::unique_ptr<heif_image, void (*)(const heif_image*)> picture(decoded, heif_image_release);
    int stride = 0;
    std::uint8_t* const plane = heif_image_get_plane(decoded, heif_channel_interleaved, &stride);
    if (plane == nullptr) throw Undecodable("HEIC");
    const cv::Mat samples = cv::Mat(heif_image_get_height(decoded, heif_channel_interleaved),
                                    heif_image_get_width(decoded, heif_channel_interleaved),
                                    CV_MAKETYPE(is_deep ? CV_16U : CV_8U, with_alpha ? 4 : 3), plane, stride)
                                .clone();
    return {
        .samples = with_alpha
                       ? samples
                       : Transformed(samples, context_.get(), heif_image_handle_get_item_id(handle_.get())),
        .alpha = with_alpha ? 3 : -1,
        .premultiplied = heif_image_handle_is_premultiplied_alpha(handle_.get()) != 0,
        .white = std::ldexp(1, heif_image_get_bits_per_pixel_range(decoded, heif_channel_interleaved)) - 1,
        .profile = HeicProfile(handle_.get(), decoded)};
  }

 private:
  ImageHeader header_;
  std::unique_ptr<heif_context, void (*)(heif_context*)> context_{heif_context_alloc(), heif_context_free};
  std::unique_ptr<heif_image_handle, void (*)(const heif_image_handle*)> handle_{nullptr,
                                                                                 heif_image_handle_release};
};

}  // namespace

// The largest of the sizes in the `meta` box, which also describes tiles and thumbnails.
ImageHeader ReadHeif(std::string_view file) {
  constexpr std::string_view kSizeBox("\0\0\0\x14ispe", 8);
  const ByteReader reader(file, std::endian::big);
  std::uint64_t box = 0;
  while (reader.Text(box + 4, 4) != "meta") {
    const std::uint64_t size = reader.Number(box, 4);
    box += std::clamp<std::uint64_t>(size == 1 ? reader.Number(box + 8, 8) : size, 8, file.size());
  }
  const std::string_view meta = reader.Text(box, reader.Number(box, 4));
  ImageHeader header;
  for (std::size_t at = 0; (at = meta.find(kSizeBox, at)) != std::string_view::npos; ++at) {
    const ImageHeader listed{reader.Number(box + at + 12, 4), reader.Number(box + at + 16, 4)};
    if (listed.pixels() > header.pixels()) header = listed;
  }
  return header;
}

Raster DecodeHeic(const Encoded& image) {
  const HeicFile file(image.file, image.header);
  if (!file.HasAlpha()) return file.Decode(false);
  // Untransformed, libheif would stretch the alpha over the colours' padding. So the colours come from a copy
  // in which it does not know the alpha for what it is.
  std::string opaque(image.file);
  for (const std::string_view type :
       {"urn:mpeg:hevc:2015:auxid:1", "urn:mpeg:avc:2015:auxid:1", "systems:auxiliary:alpha"}) {
    if (const std::size_t at = opaque.find(type); at != std::string::npos) opaque[at + type.size() - 1] = '9';
  }
  Raster raster = file.Decode(true);
  const Raster colours = HeicFile(opaque, image.header).Decode(false);
  if (colours.samples.size() == raster.samples.size() && colours.samples.depth() == raster.samples.depth())
    cv::mixChannels(colours.samples, raster.samples, {0, 0, 1, 1, 2, 2});
  return raster;
}

}  // namespace hack
