#include <turbojpeg.h>

#include <algorithm>
#include <opencv2/imgcodecs.hpp>

#include "core/codecs/byte_reader.h"
#include "core/codecs/codecs.h"
#include "core/codecs/colour.h"
#include "core/codecs/tiff_tags.h"

namespace hack {
namespace {

constexpr std::string_view kEndMarker = "\xFF\xD9";

struct JpegFacts {
  ImageHeader header;
  std::uint64_t frame_marker = 0;
  std::uint64_t bits = 0;
  std::uint64_t components = 0;
  std::uint64_t finished_coefficients = 0;  // of a block, summed over the components
  bool has_end = false;
  int orientation = 1;
  std::string profile;
  std::vector<std::string_view> unread;  // the parts of the file that decoding has no use for, in order

  bool IsLossless() const { return frame_marker % 4 == 3; }
  bool HasAllScans() const { return finished_coefficients >= 64 * components; }
};

void NoteSegment(std::uint64_t marker, std::string_view segment, JpegFacts& facts) {
  const ByteReader reader(segment, std::endian::big);
  const bool starts_frame = marker <= 0xCF && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
  if (starts_frame && facts.header.width == 0) {
    facts.frame_marker = marker;
    facts.bits = reader.Number(0, 1);
    facts.components = reader.Number(5, 1);
    facts.header = {.width = reader.Number(3, 2),
                    .height = reader.Number(1, 2),
                    .sample_bytes = facts.bits > 8 ? 2U : 1U};
  } else if (marker == 0xDA) {
    const std::uint64_t count = reader.Number(0, 1);
    const std::uint64_t first = reader.Number(1 + 2 * count, 1);
    const std::uint64_t last = reader.Number(2 + 2 * count, 1);
    const bool is_progressive = facts.frame_marker % 4 == 2;
    const bool is_last_bit = reader.Number(3 + 2 * count, 1) % 16 == 0;
    if (!is_progressive || is_last_bit)
      facts.finished_coefficients += count * (is_progressive ? last + 1 - first : 64);
  } else if (marker == 0xE1 && segment.starts_with("Exif") && facts.orientation == 1) {
    facts.orientation = OrientationIn(segment);
  } else if (marker == 0xE2 && segment.starts_with("ICC_PROFILE") && segment.size() > 14) {
    facts.profile += segment.substr(14);
  }
}

// JFIF's and Adobe's segments tell the colour space.
bool IsUnread(std::uint64_t marker, std::string_view segment) {
  const bool is_for_programs = (marker > 0xE0 && marker <= 0xEF && marker != 0xEE) || marker == 0xFE;
  return is_for_programs && !segment.starts_with("Exif") && !segment.starts_with("ICC_PROFILE");
}

// Goes on to the end-of-image marker, since a JPEG that is cut short still decodes, part grey.
JpegFacts WalkJpeg(std::string_view file) {
  const ByteReader reader(file, std::endian::big);
  JpegFacts facts;
  for (std::size_t at = 2; (at = file.find('\xFF', at)) < file.size() - 1;) {
    const std::uint64_t marker = reader.Number(at + 1, 1);
    facts.has_end = marker == 0xD9;
    if (facts.has_end) {
      facts.unread.push_back(file.substr(at + 2));
      return facts;
    }
    if (marker < 0xC0 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD8)) {  // these have no length
      ++at;
      continue;
    }
    const std::uint64_t length = std::max<std::uint64_t>(reader.Number(at + 2, 2), 2);
    const std::string_view segment = reader.Text(at + 4, length - 2);
    NoteSegment(marker, segment, facts);
    if (facts.components == 0 && IsUnread(marker, segment))
      facts.unread.push_back(file.substr(at, 2 + length));
    at += 2 + length;
  }
  // Arithmetic coding gives no sign of where its data runs out.
  if (facts.components == 0 || !facts.HasAllScans() || facts.frame_marker > 0xC8)
    throw ByteReader::Truncated();
  return facts;
}

// Every depth, and inks as they are stored. With `checks_only` it is decoded small, and any warning is a
// failure.
cv::Mat DecodeWithTurbo(std::string_view file, const JpegFacts& facts, bool checks_only) {
  const auto decoder = Owned(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  if (!decoder) throw std::bad_alloc();
  const auto require = [&](int status) {
    if (status == 0 || (!checks_only && tj3GetErrorCode(decoder.get()) == TJERR_WARNING)) return;
    throw Undecodable("JPEG", tj3GetErrorStr(decoder.get()));
  };
  tj3Set(decoder.get(), TJPARAM_STOPONWARNING, checks_only ? 1 : 0);
  require(tj3DecompressHeader(decoder.get(), FirstByteOf(file), file.size()));
  const tjscalingfactor scale{1, checks_only && !facts.IsLossless() ? 8 : 1};
  require(tj3SetScalingFactor(decoder.get(), scale));
  const int width = tj3Get(decoder.get(), TJPARAM_JPEGWIDTH);
  const int height = tj3Get(decoder.get(), TJPARAM_JPEGHEIGHT);
  const int bits = tj3Get(decoder.get(), TJPARAM_PRECISION);
  if (std::cmp_not_equal(width, facts.header.width) || std::cmp_not_equal(height, facts.header.height))
    throw Undecodable("JPEG");
  int format = TJPF_BGR;
  if (facts.components == 1) format = TJPF_GRAY;
  if (facts.components == 4) format = TJPF_CMYK;
  cv::Mat samples = cv::Mat::zeros(TJSCALED(height, scale), TJSCALED(width, scale),
                                   CV_MAKETYPE(bits > 8 ? CV_16U : CV_8U, tjPixelSize[format]));
  if (bits <= 8) {
    require(tj3Decompress8(decoder.get(), FirstByteOf(file), file.size(), samples.ptr(), 0, format));
  } else if (bits <= 12) {
    require(tj3Decompress12(decoder.get(), FirstByteOf(file), file.size(), samples.ptr<std::int16_t>(), 0,
                            format));
  } else {
    require(tj3Decompress16(decoder.get(), FirstByteOf(file), file.size(), samples.ptr<std::uint16_t>(), 0,
                            format));
  }
  return samples;
}

// A large one is decoded several times faster at a fraction of its size, as long as that leaves each side
// four times what is wanted. The least that serves is twice what is wanted, and the length at which blur is
// measured.
int JpegFlags(const ImageHeader& header, const RasterRequest& request) {
  constexpr std::uint64_t kLengthForBlur = 641;
  const auto [shorter, longer] = std::minmax(header.width, header.height);
  std::uint64_t spare = request.side == 0 ? 0 : shorter / (4 * request.side);
  if (request.decodes_small)
    spare = std::max(spare, std::min(shorter / (2 * request.side), longer / kLengthForBlur));
  if (spare < 2) return cv::IMREAD_UNCHANGED;
  if (spare >= 8) return cv::IMREAD_IGNORE_ORIENTATION | cv::IMREAD_REDUCED_COLOR_8;
  return cv::IMREAD_IGNORE_ORIENTATION |
         (spare >= 4 ? cv::IMREAD_REDUCED_COLOR_4 : cv::IMREAD_REDUCED_COLOR_2);
}

}  // namespace

ImageHeader ReadJpeg(std::string_view file) { return WalkJpeg(file).header; }

// A deeper one is left whole, since its bytes can count toward its input hash.
std::string Trimmed(std::string file) {
  if (!file.starts_with("\xFF\xD8\xFF")) return file;
  try {
    const JpegFacts facts = WalkJpeg(file);
    if (facts.bits != 8) return file;
    std::string kept;
    const char* next = file.data();
    for (const std::string_view part : facts.unread) {
      kept.append(next, part.begin());
      next = part.end();
    }
    return kept.append(file, next - file.data());
  } catch (const Error&) {
    return file;  // whoever decodes it gives the reason
  }
}

void RequireWholeJpeg(std::string_view file) {
  if (file.ends_with(kEndMarker)) return;
  const JpegFacts facts = WalkJpeg(file);
  if (facts.has_end) return;
  try {
    DecodeWithTurbo(std::string(file).append(kEndMarker), facts, true);
  } catch (const Error&) {
    throw ByteReader::Truncated();
  }
}

Raster DecodeJpeg(const Encoded& image) {
  const JpegFacts facts = WalkJpeg(image.file);
  if ((facts.frame_marker & 4) != 0) throw Unsupported("JPEG", "hierarchical frames");
  if (facts.components == 2 || facts.components > 4) throw Unsupported("JPEG", "2 bands, or more than 4");
  const std::string mended = facts.has_end ? "" : std::string(image.file).append(kEndMarker);
  const std::string_view file = facts.has_end ? image.file : mended;
  const bool has_inks = facts.components == 4;
  Raster raster{.is_bgr = facts.components > 1};
  if (facts.bits == 8 && !facts.IsLossless() && (!has_inks || facts.profile.empty())) {
    raster = DecodeWithOpenCv(file, "JPEG", JpegFlags(image.header, image.request));
  } else {
    raster.samples = DecodeWithTurbo(file, facts, false);
    const double white = std::ldexp(1, static_cast<int>(facts.bits)) - 1;
    if (has_inks) {
      raster.samples.convertTo(raster.samples, CV_8U, -255 / white, 255);  // JPEG stores inks inverted
      raster.samples = ColoursOfInks(raster.samples, facts.profile);
    } else if (facts.bits < 16) {
      raster.white = white;
    }
  }
  raster.orientation = facts.orientation;
  raster.profile = has_inks ? "" : facts.profile;
  return raster;
}

}  // namespace hack
