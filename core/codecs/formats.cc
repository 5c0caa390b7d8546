// Tells a file's format, and hands it to that format's functions.

#include <algorithm>
#include <array>
#include <cerrno>
#include <format>
#include <new>
#include <opencv2/core.hpp>
#include <string>

#include "core/codecs/byte_reader.h"
#include "core/codecs/codecs.h"

namespace hack {
namespace {

using namespace std::string_view_literals;

constexpr std::uint64_t kLongestSide = 1'000'000;
constexpr std::uint64_t kBandsInAPixel = 4;  // more count as further pixels

struct Format {
  std::string_view name;
  ImageHeader (*read)(std::string_view);
  Raster (*decode)(const Encoded&);
};

struct Mark {
  std::size_t offset;
  std::string_view bytes;
  std::string_view meaning;
};

constexpr std::array kOtherPictures{Mark{0, "v/1\x01", "OpenEXR"},
                                    Mark{0, "#?RADIANCE", "Radiance HDR"},
                                    Mark{0, "#?RGBE", "Radiance HDR"},
                                    Mark{0, "8BPS", "Photoshop"},
                                    Mark{0, "qoif", "QOI"},
                                    Mark{0, "SIMPLE  =", "FITS"},
                                    Mark{0, "DDS ", "DDS"},
                                    Mark{0, "P7\n", "PAM"},
                                    Mark{0, "PF\n", "PFM"},
                                    Mark{0, "Pf\n", "PFM"},
                                    Mark{0, "<svg", "SVG"},
                                    Mark{344, "n+1\0"sv, "NIfTI"},
                                    Mark{4, "ftypcrx ", "Camera raw"},
                                    Mark{0, "FUJIFILMCCD", "Camera raw"},
                                    Mark{0, "IIRO", "Camera raw"},
                                    Mark{0, "IIU\0"sv, "Camera raw"},
                                    Mark{0, "\0\0\1\0"sv, "ICO"}};

constexpr std::array kOtherFiles{
    Mark{4, "ftyp", "a video"}, Mark{0, "%PDF", "a PDF document"},
    Mark{0, "PK\3\4", "a zip archive, which is read only as the source itself"},
    Mark{0, "\xFF\xFF\xFF\xFF", "perhaps an Arrow file, which Python's `datasets` can load for hack.Client"},
    Mark{0, "version https://git-lfs", "a Git LFS pointer; run git lfs pull"}};

bool HasAt(std::string_view file, std::size_t offset, std::string_view bytes) {
  return file.size() >= offset && file.substr(offset).starts_with(bytes);
}

std::string WhyNoFormat(std::string_view file) {
  if (file.empty()) return "the file is empty";
  for (const Mark& mark : kOtherPictures) {
    if (HasAt(file, mark.offset, mark.bytes))
      return std::format("{} images cannot be read; convert it to PNG or TIFF", mark.meaning);
  }
  for (const Mark& mark : kOtherFiles) {
    if (HasAt(file, mark.offset, mark.bytes)) return std::format("not an image: it is {}", mark.meaning);
  }
  return "not an image (expected JPEG, PNG, TIFF, WebP, AVIF, HEIC, JPEG XL, JPEG 2000, DICOM, GIF, BMP or "
         "PNM)";
}

Format Identify(std::string_view file) {
  const auto has = [file](std::size_t offset, std::string_view bytes) { return HasAt(file, offset, bytes); };
  if (has(0, "\x89PNG\r\n\x1A\n")) return {"PNG", ReadPng, DecodePng};
  if (has(0, "\xFF\xD8\xFF")) return {"JPEG", ReadJpeg, DecodeJpeg};
  if (has(0, "GIF87a") || has(0, "GIF89a")) return {"GIF", ReadGif, DecodeUsual};
  if (has(0, "BM") && has(16, "\0\0"sv)) return {"BMP", ReadBmp, DecodeBmp};
  if (has(0, "RIFF") && has(8, "WEBP")) return {"WebP", ReadWebp, DecodeUsual};
  // A DICOM file's first 128 bytes are free, and may look like the start of a TIFF file.
  if (has(128, "DICM") || has(0, "\x08\0\0\0"sv) || has(0, "\x08\0\x05\0"sv) || has(0, "\x08\0\x08\0"sv) ||
      has(0, "\x08\0\x16\0"sv))
    return {"DICOM", ReadDicom, DecodeDicom};
  if (has(0, "II*\0"sv) || has(0, "MM\0*"sv) || has(0, "II+\0"sv) || has(0, "MM\0+"sv))
    return {"TIFF", ReadTiff, DecodeTiff};
  if (file.size() > 3 && file[0] == 'P' && file[1] >= '1' && file[1] <= '6' &&
      (has(2, "\n") || has(2, " ") || has(2, "\r"))) {
    return {"PNM", ReadPnm, DecodePnm};
  }
  if (has(4, "ftyp")) {
    const std::string_view brands = file.substr(0, ByteReader(file, std::endian::big).Number(0, 4));
    const auto lists = [brands](std::string_view brand) {
      return brands.find(brand) != std::string_view::npos;
    };
    if (lists("avif") || lists("avis")) return {"AVIF", ReadHeif, DecodeAvif};
    if (lists("hei") || lists("mif1")) return {"HEIC", ReadHeif, DecodeHeic};
  }
  if (has(0, "\xFF\x0A") || has(4, "JXL ")) return {"JPEG XL", ReadJpegXl, DecodeJpegXl};
  if (has(4, "jP  ") || has(0, "\xFF\x4F\xFF\x51")) return {"JPEG 2000", ReadJpeg2000, DecodeJpeg2000};
  throw Error(ErrorCode::kInvalid, WhyNoFormat(file));
}

void RequireWithinLimits(const ImageHeader& header, std::uint64_t most_pixels) {
  const std::uint64_t layers =
      (std::max<std::uint64_t>(header.bands, 1) + kBandsInAPixel - 1) / kBandsInAPixel;
  if (header.width > most_pixels / header.height / layers) {
    throw Error(
        ErrorCode::kExhausted,
        std::format(
            "the image is {} x {} pixels{}, past the limit of {:g} megapixels (hackd --max-megapixels)",
            header.width, header.height,
            layers > 1 ? std::format(" of {} bands, which count {} times", header.bands, layers) : "",
            static_cast<double>(most_pixels) / 1e6));
  }
  if (std::max(header.width, header.height) > kLongestSide) {
    throw Error(ErrorCode::kExhausted,
                std::format("the image is {} x {} pixels, past the decoders' limit of {} a side",
                            header.width, header.height, kLongestSide));
  }
  if (header.bands >= CV_CN_MAX)
    throw Unsupported(header.format, std::format("more than {} bands", CV_CN_MAX - 1));
}

// Runs a format's function, and gives each way in which its library can fail a reason for users.
auto WithReasons(std::string_view format, const auto& work) {
  errno = 0;
  try {
    try {
      return work();
    } catch (const cv::Exception& error) {
      if (error.code == cv::Error::StsNoMem) throw std::bad_alloc();
      throw Undecodable(format, error.err);
    }
  } catch (const std::bad_alloc&) {
    throw NoMemoryForImage();
  }
}

}  // namespace

Error NoMemoryForImage() { return {ErrorCode::kExhausted, "there is not enough memory to decode the image"}; }

std::string Quoted(std::string_view message) {
  std::string quoted(message.substr(0, std::min<std::size_t>(message.find_last_not_of("\n. ") + 1, 200)));
  std::ranges::replace_if(quoted, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return quoted;
}

Error Undecodable(std::string_view format, std::string_view detail) {
  if (errno == ENOMEM) throw std::bad_alloc();
  const std::string quoted = Quoted(detail);
  return {ErrorCode::kInvalid, std::format("the {} data is corrupt or truncated{}", format,
                                           quoted.empty() ? "" : " (" + quoted + ")")};
}

Error Unsupported(std::string_view format, std::string_view kind) {
  return {ErrorCode::kInvalid,
          std::format("a {} file with {} cannot be read; convert it to PNG or plain TIFF", format, kind)};
}

ImageHeader ReadImageHeader(std::string_view file, std::uint64_t most_pixels) {
  const Format format = Identify(file);
  return WithReasons(format.name, [&] {
    ImageHeader header = format.read(file);
    header.format = format.name;
    if (header.width == 0 || header.height == 0)
      throw Error(ErrorCode::kInvalid,
                  std::format("the {} header is corrupt: it gives no size", format.name));
    RequireWithinLimits(header, most_pixels);
    if (format.name == "JPEG") RequireWholeJpeg(file);
    return header;
  });
}

Raster DecodeRaster(std::string_view file, const ImageHeader& header, const RasterRequest& request) {
  return WithReasons(header.format, [&] { return Identify(file).decode({file, header, request}); });
}

}  // namespace hack
