#include <openjpeg.h>

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <span>
#include <vector>

#include "core/codecs/byte_reader.h"
#include "core/codecs/codecs.h"
#include "core/codecs/colour.h"

namespace hack {
namespace {

constexpr std::string_view kCodestreamStart = "\xFF\x4F\xFF\x51";
constexpr double kMostTileComponents = 50'000;  // each costs some kilobytes, however small it is

struct MemoryStream {
  static MemoryStream& Of(void* data) { return *static_cast<MemoryStream*>(data); }

  static OPJ_SIZE_T Read(void* into, OPJ_SIZE_T count, void* data) {
    MemoryStream& stream = Of(data);
    if (stream.position >= stream.file.size()) return SIZE_MAX;
    const std::size_t copied = stream.file.copy(static_cast<char*>(into), count, stream.position);
    stream.position += copied;
    return copied;
  }
  static OPJ_OFF_T Skip(OPJ_OFF_T count, void* data) {
    Of(data).position += count;
    return count;
  }
  static OPJ_BOOL Seek(OPJ_OFF_T position, void* data) {
    Of(data).position = position;
    return OPJ_TRUE;
  }

  std::string_view file;
  std::size_t position = 0;
};

auto DecodeComponents(std::string_view file) {
  MemoryStream memory{file};
  std::string error;
  const auto stream = Owned(opj_stream_default_create(OPJ_TRUE), opj_stream_destroy);
  const auto codec =
      Owned(opj_create_decompress(file.starts_with(kCodestreamStart) ? OPJ_CODEC_J2K : OPJ_CODEC_JP2),
            opj_destroy_codec);
  if (!stream || !codec) throw std::bad_alloc();
  opj_stream_set_user_data(stream.get(), &memory, nullptr);
  opj_stream_set_user_data_length(stream.get(), file.size());
  opj_stream_set_read_function(stream.get(), MemoryStream::Read);
  opj_stream_set_skip_function(stream.get(), MemoryStream::Skip);
  opj_stream_set_seek_function(stream.get(), MemoryStream::Seek);
  opj_set_error_handler(
      codec.get(), [](const char* message, void* kept) { *static_cast<std::string*>(kept) = message; },
      &error);
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  opj_image_t* read = nullptr;
  const bool has_header = opj_setup_decoder(codec.get(), &parameters) != 0 &&
                          opj_read_header(stream.get(), codec.get(), &read) != 0;
  auto image = Owned(read, opj_image_destroy);
  if (!has_header || opj_decode(codec.get(), stream.get(), read) == 0 ||
      opj_end_decompress(codec.get(), stream.get()) == 0)
    throw Undecodable("JPEG 2000", error);
  return image;
}

// In a JP2 file it is the content of a box.
std::string_view CodestreamOf(std::string_view file) {
  const ByteReader reader(file, std::endian::big);
  for (std::uint64_t box = 0; !file.starts_with(kCodestreamStart);) {
    const std::uint64_t size = reader.Number(box, 4);
    if (reader.Text(box + 4, 4) == "jp2c")
      return file.substr(std::min<std::size_t>(box + (size == 1 ? 16 : 8), file.size()));
    box += std::clamp<std::uint64_t>(size == 1 ? reader.Number(box + 8, 8) : size, 8, file.size());
  }
  return file;
}

int DepthOf(std::uint32_t bits, bool is_signed) {
  if (bits > 16) return CV_32S;
  if (is_signed) return CV_16S;
  return bits > 8 ? CV_16U : CV_8U;
}

}  // namespace

// From the SIZ segment, since OpenJPEG spends memory on each tile as soon as it reads a header.
ImageHeader ReadJpeg2000(std::string_view file) {
  const ByteReader reader(CodestreamOf(file), std::endian::big);
  const std::uint64_t precision = reader.Number(42, 1);
  const auto extent = [&](std::uint64_t end, std::uint64_t start) {
    return reader.Number(end, 4) - std::min(reader.Number(end, 4), reader.Number(start, 4));
  };
  const std::uint64_t components = reader.Number(40, 2);
  const auto tiles = [&](std::uint64_t end, std::uint64_t size) {
    return static_cast<double>(reader.Number(end, 4)) /
           static_cast<double>(std::max<std::uint64_t>(reader.Number(size, 4), 1));
  };
  if (std::ceil(tiles(8, 24)) * std::ceil(tiles(12, 28)) * static_cast<double>(components) >
      kMostTileComponents)
    throw Unsupported("JPEG 2000", "tens of thousands of tiles");
  return {.width = extent(8, 16),
          .height = extent(12, 20),
          .bands = components,
          .sample_bytes =
              static_cast<std::uint64_t>(CV_ELEM_SIZE1(DepthOf(precision % 128 + 1, precision >= 128)))};
}

Raster DecodeJpeg2000(const Encoded& image) {
  const auto decoded = DecodeComponents(image.file);
  const std::span components(decoded->comps, decoded->numcomps);
  if (components.empty() || components.size() > CV_CN_MAX) throw Undecodable("JPEG 2000");
  const opj_image_comp_t& first = components.front();
  const int depth = DepthOf(first.prec, first.sgnd != 0);
  const auto top = [](const opj_image_comp_t& component) {
    return std::ldexp(1, static_cast<int>(component.prec)) - 1;
  };
  // Past 12 bits, as in satellites' files, the values seldom fill their range.
  Raster raster{.white = first.sgnd == 0 && first.prec <= 12 ? top(first) : 0};
  std::vector<cv::Mat> planes;
  for (const opj_image_comp_t& component : components) {
    if (component.data == nullptr) throw Undecodable("JPEG 2000");
    if (component.alpha != 0 && !planes.empty()) {
      raster.alpha = static_cast<int>(planes.size());
      raster.premultiplied = component.alpha == 2;
    }
    cv::Mat& plane = planes.emplace_back();
    cv::Mat(static_cast<int>(component.h), static_cast<int>(component.w), CV_32S, component.data)
        .convertTo(plane, depth, top(first) / top(component));
    if (plane.size() != planes.front().size())
      cv::resize(plane, plane, planes.front().size(), 0, 0,
                 depth == CV_32S ? cv::INTER_NEAREST : cv::INTER_LINEAR);
  }
  const bool has_chroma = planes.size() >= 3 && (decoded->color_space == OPJ_CLRSPC_SYCC ||
                                                 decoded->color_space == OPJ_CLRSPC_EYCC ||
                                                 (first.dx == 1 && components[1].dx > 1));
  if (has_chroma) {
    const double middle = first.sgnd != 0 ? 0 : (top(first) + 1) / 2;
    cv::Mat colours;
    cv::merge(planes.data(), 3, colours);
    ColoursFromYcc(colours, middle);
    cv::split(colours, planes.data());
  }
  cv::merge(planes, raster.samples);
  if (decoded->icc_profile_buf != nullptr)
    raster.profile.assign(decoded->icc_profile_buf, decoded->icc_profile_buf + decoded->icc_profile_len);
  if (decoded->color_space != OPJ_CLRSPC_CMYK) return raster;
  if (raster.samples.type() != CV_8UC4) throw Unsupported("JPEG 2000", "inks that are not four of 8 bits");
  return {.samples = ColoursOfInks(raster.samples, raster.profile), .is_bgr = true};
}

}  // namespace hack
