#include "core/imaging/header.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <format>
#include <string>

#include "core/imaging/byte_reader.h"
#include "core/imaging/tiff_tags.h"

namespace hack {
namespace {

using namespace std::string_view_literals;

constexpr std::uint64_t kLongestSide = 1'000'000;

ImageHeader ReadPng(std::string_view file) {
  const ByteReader reader(file, std::endian::big);
  ImageHeader header{reader.Number(16, 4), reader.Number(20, 4)};
  const std::uint64_t bits = reader.Number(24, 1);
  const bool grey = reader.Number(25, 1) == 0;
  for (std::uint64_t chunk = 8; reader.Text(chunk + 4, 4) != "IEND"; chunk += 12 + reader.Number(chunk, 4)) {
    if (!grey || bits == 0 || reader.Text(chunk + 4, 4) != "tRNS") continue;
    header.transparent_grey = reader.Number(chunk + 8, 2) * (bits < 8 ? 255 / ((1 << bits) - 1) : 1);
  }
  return header;
}

// Walks the segments to the end-of-image marker, since a JPEG that lacks its end still decodes, part grey.
ImageHeader ReadJpeg(std::string_view file) {
  const ByteReader reader(file, std::endian::big);
  ImageHeader header;
  for (std::size_t at = 2; (at = file.find('\xFF', at)) != std::string_view::npos;) {
    const std::uint64_t marker = reader.Number(at + 1, 1);
    if (marker == 0xD9) return header;
    if (marker < 0xC0 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD8)) {  // these have no length
      ++at;
      continue;
    }
    const bool starts_frame = marker <= 0xCF && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
    if (starts_frame && header.width == 0) header = {reader.Number(at + 7, 2), reader.Number(at + 5, 2)};
    at += 2 + reader.Number(at + 2, 2);
  }
  throw ByteReader::Truncated();
}

ImageHeader ReadGif(std::string_view file) {
  const ByteReader reader(file, std::endian::little);
  return {reader.Number(6, 2), reader.Number(8, 2)};
}

ImageHeader ReadBmp(std::string_view file) {
  const ByteReader reader(file, std::endian::little);
  const std::uint64_t header_bytes = reader.Number(14, 4);
  if (header_bytes == 12) return {reader.Number(18, 2), reader.Number(20, 2)};
  if (header_bytes > 124) return {};
  const std::int64_t height = static_cast<std::int32_t>(reader.Number(22, 4));  // negative if top-down
  return {reader.Number(18, 4), static_cast<std::uint64_t>(std::abs(height))};
}

ImageHeader ReadWebp(std::string_view file) {
  const ByteReader reader(file, std::endian::little);
  reader.Text(8, reader.Number(4, 4));
  const std::string_view chunk = reader.Text(12, 4);
  if (chunk == "VP8X") return {reader.Number(24, 3) + 1, reader.Number(27, 3) + 1};
  if (chunk == "VP8L")
    return {(reader.Number(21, 4) & 0x3FFF) + 1, (reader.Number(21, 4) >> 14 & 0x3FFF) + 1};
  return {reader.Number(26, 2) & 0x3FFF, reader.Number(28, 2) & 0x3FFF};
}

ImageHeader ReadTiff(std::string_view file) {
  return {ReadTiffTag(file, TiffTag::kWidth).value_or(0), ReadTiffTag(file, TiffTag::kHeight).value_or(0)};
}

// The largest of the sizes in the `meta` box, which also describes tiles and thumbnails.
ImageHeader ReadAvif(std::string_view file) {
  const ByteReader reader(file, std::endian::big);
  std::uint64_t box = 0;
  while (reader.Text(box + 4, 4) != "meta") box += std::max<std::uint64_t>(reader.Number(box, 4), 8);
  const std::string_view meta = reader.Text(box, reader.Number(box, 4));
  ImageHeader header;
  for (std::size_t at = 0; (at = meta.find("\0\0\0\x14ispe"sv, at)) != std::string_view::npos; ++at) {
    header = {std::max(header.width, reader.Number(box + at + 12, 4)),
              std::max(header.height, reader.Number(box + at + 16, 4))};
  }
  return header;
}

ImageHeader ReadPnm(std::string_view file) {
  std::size_t at = 2;
  const auto number = [&] {
    while ((at = file.find_first_not_of(" \t\r\n", at)) < file.size() && file[at] == '#')
      at = file.find('\n', at);
    if (at >= file.size()) throw ByteReader::Truncated();
    std::uint64_t value = 0;
    at = std::from_chars(file.begin() + at, file.end(), value).ptr - file.begin();
    return value;
  };
  const ImageHeader header{.width = number(), .height = number()};
  if (file[1] == '1' || file[1] == '4') return header;  // one bit a pixel
  const std::uint64_t largest = number();
  const bool scaled_by_decoder = file[1] <= '3' && largest <= 255;
  return {.width = header.width, .height = header.height, .white = scaled_by_decoder ? 0 : largest};
}

struct Format {
  std::string_view name;
  ImageHeader (*read)(std::string_view);
};

Format Identify(std::string_view file) {
  const auto has = [file](std::size_t offset, std::string_view magic) {
    return file.size() >= offset && file.substr(offset).starts_with(magic);
  };
  const auto refuse = [](const std::string& reason) { return Error(ErrorCode::kInvalid, reason); };
  if (file.empty()) throw refuse("the file is empty");
  if (has(0, "\x89PNG\r\n\x1A\n")) return {"PNG", ReadPng};
  if (has(0, "\xFF\xD8\xFF")) return {"JPEG", ReadJpeg};
  if (has(0, "GIF87a") || has(0, "GIF89a")) return {"GIF", ReadGif};
  if (has(0, "BM") && has(16, "\0\0"sv)) return {"BMP", ReadBmp};
  if (has(0, "RIFF") && has(8, "WEBP")) return {"WebP", ReadWebp};
  if (has(0, "II*\0"sv) || has(0, "MM\0*"sv) || has(0, "II+\0"sv) || has(0, "MM\0+"sv))
    return {"TIFF", ReadTiff};
  if (file.size() > 3 && file[0] == 'P' && file[1] >= '1' && file[1] <= '6' &&
      (has(2, "\n") || has(2, " ") || has(2, "\r"))) {
    return {"PNM", ReadPnm};
  }
  if (has(4, "ftyp")) {
    const std::string_view brands = file.substr(0, ByteReader(file, std::endian::big).Number(0, 4));
    const auto lists = [brands](std::string_view brand) {
      return brands.find(brand) != std::string_view::npos;
    };
    if (lists("avif") || lists("avis")) return {"AVIF", ReadAvif};
    if (lists("hei") || lists("mif1")) throw refuse("HEIC images cannot be read; convert it to JPEG or PNG");
    throw refuse("not an image: it is a video");
  }
  if (has(0, "\xFF\x0A") || has(4, "JXL "))
    throw refuse("JPEG XL images cannot be read; convert it to JPEG or PNG");
  if (has(4, "jP  ")) throw refuse("JPEG 2000 images cannot be read; convert it to JPEG or PNG");
  if (has(0, "%PDF")) throw refuse("not an image: it is a PDF document");
  if (has(0, "version https://git-lfs"))
    throw refuse("not an image: it is a Git LFS pointer; run git lfs pull");
  throw refuse("not an image (expected JPEG, PNG, TIFF, WebP, AVIF, GIF, BMP or PNM)");
}

}  // namespace

ImageHeader ReadImageHeader(std::string_view file, std::uint64_t most_pixels) {
  const Format format = Identify(file);
  ImageHeader header = format.read(file);
  header.format = format.name;
  if (header.width == 0 || header.height == 0) {
    throw Error(ErrorCode::kInvalid, std::format("the {} header is corrupt: it gives no size", format.name));
  }
  if (header.width > most_pixels / header.height) {
    throw Error(
        ErrorCode::kExhausted,
        std::format("the image is {} x {} pixels, past the limit of {:g} megapixels (hackd --max-megapixels)",
                    header.width, header.height, static_cast<double>(most_pixels) / 1e6));
  }
  if (std::max(header.width, header.height) > kLongestSide) {
    throw Error(ErrorCode::kExhausted,
                std::format("the image is {} x {} pixels, past the decoders' limit of {} a side",
                            header.width, header.height, kLongestSide));
  }
  return header;
}

}  // namespace hack
