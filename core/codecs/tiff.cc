#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstring>
#include <format>
#include <opencv2/core.hpp>
#include <span>
#include <sstream>
#include <tiffio.hxx>
#include <vector>

#include "core/codecs/codecs.h"
#include "core/codecs/colour.h"
#include "core/codecs/tiff_tags.h"

namespace hack {
namespace {

// libtiff on a file in memory, at its first page.
class TiffFile {
 public:
  explicit TiffFile(std::string_view file) : file_(file), tiff_(Open(), TIFFClose) {
    if (!tiff_) throw Failure();
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  TIFF* get() const { return tiff_.get(); }
  Error Failure() const { return Undecodable("TIFF", error_.data()); }

  template <typename Value = std::uint16_t>
  Value Tag(std::uint32_t tag, Value otherwise = 0) const {
    TIFFGetFieldDefaulted(get(), tag, &otherwise);
    return otherwise;
  }

  std::string Profile() const {
    std::uint32_t size = 0;
    char* bytes = nullptr;
    return TIFFGetField(get(), TIFFTAG_ICCPROFILE, &size, &bytes) != 0 ? std::string(bytes, size) : "";
  }

 private:
  static TiffFile& Of(void* handle) { return *static_cast<TiffFile*>(handle); }

  static tmsize_t Read(thandle_t handle, void* into, tmsize_t count) {
    TiffFile& self = Of(handle);
    const std::size_t copied = self.position_ < self.file_.size()
                                   ? self.file_.copy(static_cast<char*>(into), count, self.position_)
                                   : 0;
    self.position_ += copied;
    return static_cast<tmsize_t>(copied);
  }

  static toff_t Seek(thandle_t handle, toff_t offset, int from) {
    TiffFile& self = Of(handle);
    if (from != SEEK_CUR) self.position_ = from == SEEK_END ? self.file_.size() : 0;
    return self.position_ += offset;
  }

  static int Map(thandle_t handle, void** start, toff_t* size) {
    *start = const_cast<char*>(Of(handle).file_.data());  // NOLINT(*-const-cast): it is only read
    *size = Of(handle).file_.size();
    return 1;
  }

  static int KeepError(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* format,
                       va_list values) {
    std::array<char, 200>& error = Of(handle).error_;
    return std::vsnprintf(error.data(), error.size(), format, values) != 0 ? 1 : 0;
  }

  TIFF* Open() {
    const auto options = Owned(TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    if (!options) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), KeepError, this);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    return TIFFClientOpenExt(
        "", "r", this, Read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, Seek,
        [](thandle_t) { return 0; }, [](thandle_t handle) -> toff_t { return Of(handle).file_.size(); }, Map,
        [](thandle_t, void*, toff_t) {}, options.get());
  }

  std::string_view file_;
  std::uint64_t position_ = 0;
  std::array<char, 200> error_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_;  // last: opening it uses those above
};

struct TiffBands {
  explicit TiffBands(const TiffFile& tiff, std::string_view file)
      : count(tiff.Tag(TIFFTAG_SAMPLESPERPIXEL)),
        bits(tiff.Tag(TIFFTAG_BITSPERSAMPLE)),
        format(tiff.Tag(TIFFTAG_SAMPLEFORMAT)),
        meaning(tiff.Tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC,
                                        count >= 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK)) {
    std::uint16_t extra_count = 0;
    std::uint16_t* extras = nullptr;
    TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    for (int i = std::min<int>(extra_count, count - 1); i-- > 0;) {
      if (extras[i] == EXTRASAMPLE_UNSPECIFIED) continue;
      alpha = count - std::min<int>(extra_count, count - 1) + i;
      premultiplied = extras[i] == EXTRASAMPLE_ASSOCALPHA;
    }
    // Some programs, OpenCV among them, write alpha and do not say so.
    const bool has_one_more = count == (meaning == PHOTOMETRIC_RGB ? 4 : 2);
    if (has_one_more && !ReadTiffTag(file, TiffTag::kExtraSamples)) alpha = count - 1;
  }

  bool AreInks() const { return meaning == PHOTOMETRIC_SEPARATED && count >= 4; }
  bool AreValues() const { return meaning <= PHOTOMETRIC_RGB; }
  bool AlphaMayBeBand() const {
    return meaning == PHOTOMETRIC_RGB && alpha == 3 && count == 4 && !premultiplied;
  }
  bool ArePacked() const { return bits % 8 != 0; }

  // OpenCV's type for one sample as it is stored, or once it is unpacked. It has none for unsigned 32 bits.
  int Depth() const {
    const bool is_signed = format == SAMPLEFORMAT_INT;
    if (format == SAMPLEFORMAT_IEEEFP) {
      if (bits == 16) return CV_16F;
      if (bits == 32 || bits == 64) return bits == 32 ? CV_32F : CV_64F;
    } else if (format > SAMPLEFORMAT_VOID) {
      throw Unsupported("TIFF", "complex samples");
    } else if (bits == 32) {
      return CV_32S;
    } else if (bits <= 16 && !is_signed) {
      return bits <= 8 ? CV_8U : CV_16U;
    } else if (bits == 8 || bits == 16) {
      return bits == 8 ? CV_8S : CV_16S;
    }
    throw Unsupported("TIFF", std::format("{}samples of {} bits", is_signed ? "signed " : "", bits));
  }

  int count;
  int bits;
  int format;
  int meaning;
  int alpha = -1;
  bool premultiplied = false;
};

// Samples that do not fill whole bytes follow each other from the most significant bit.
template <typename Sample>
void UnpackBits(const std::uint8_t* from, int bits, std::span<Sample> into) {
  std::uint32_t window = 0;
  int held = 0;
  for (Sample& sample : into) {
    for (; held < bits; held += 8) window = window << 8 | *from++;
    held -= bits;
    sample = static_cast<Sample>(window >> held & ((1U << bits) - 1));
  }
}

// Puts one strip or tile in its place. `plane` is its band, or -1 if it has them all.
void PlaceBlock(std::uint8_t* block, std::size_t stride, const TiffBands& bands, int plane, cv::Mat place) {
  const int type = CV_MAKETYPE(place.depth(), plane < 0 ? bands.count : 1);
  cv::Mat stored =
      bands.ArePacked() ? cv::Mat(place.size(), type) : cv::Mat(place.size(), type, block, stride);
  const std::size_t count = static_cast<std::size_t>(stored.cols) * stored.channels();
  for (int y = 0; y < stored.rows && bands.ArePacked(); ++y) {
    bands.bits < 8
        ? UnpackBits(block + y * stride, bands.bits, std::span(stored.ptr(y), count))
        : UnpackBits(block + y * stride, bands.bits, std::span(stored.ptr<std::uint16_t>(y), count));
  }
  if (plane < 0) return stored.copyTo(place);
  const std::array pair{0, plane};
  cv::mixChannels(&stored, 1, &place, 1, pair.data(), 1);
}

cv::Mat ReadBlocks(const TiffFile& tiff, const TiffBands& bands, cv::Size size) {
  const bool tiled = TIFFIsTiled(tiff.get()) != 0;
  const bool planar = tiff.Tag(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const std::uint64_t across = tiled ? tiff.Tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : size.width;
  const std::uint64_t down =
      tiled ? tiff.Tag<std::uint32_t>(TIFFTAG_TILELENGTH)
            : std::min<std::uint32_t>(tiff.Tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), size.height);
  const auto fits = [](std::uint64_t block, std::uint64_t whole) {
    return block > 0 && block <= std::max(2 * whole, 2048UL);
  };
  if (!fits(across, size.width) || !fits(down, size.height))
    throw Unsupported("TIFF", "tiles far larger than its picture");
  const std::size_t stride = (across * (planar ? 1 : bands.count) * bands.bits + 7) / 8;
  // OpenCV cannot move single channels of half floats.
  cv::Mat samples =
      cv::Mat::zeros(size, CV_MAKETYPE(bands.Depth() == CV_16F ? CV_16U : bands.Depth(), bands.count));
  cv::Mat1b block(static_cast<int>(down), cv::saturate_cast<int>(stride));
  if (std::cmp_not_equal(block.cols, stride)) throw std::bad_alloc();
  std::uint32_t index = 0;
  for (int plane = 0; plane < (planar ? bands.count : 1); ++plane) {
    for (int top = 0; top < size.height; top += static_cast<int>(down)) {
      for (int left = 0; left < size.width; left += static_cast<int>(across), ++index) {
        const cv::Rect area =
            cv::Rect(left, top, static_cast<int>(across), static_cast<int>(down)) & cv::Rect({}, size);
        int unlisted = 0;
        const bool is_sparse =
            TIFFGetStrileByteCountWithErr(tiff.get(), index, &unlisted) == 0 && unlisted == 0;
        if (is_sparse && tiled) continue;  // as GDAL writes an empty part of a map
        const auto bytes = static_cast<tmsize_t>(stride * (tiled ? down : area.height));
        std::memset(block.data, 0, bytes);  // a damaged block may be filled in part
        if ((tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff.get(), index, block.data, bytes) !=
            bytes)
          throw tiff.Failure();
        PlaceBlock(block.data, stride, bands, planar ? plane : -1, samples(area));
      }
    }
  }
  return samples;
}

// Brings samples as they were stored to types that OpenCV can compute with.
cv::Mat Widened(cv::Mat samples, const TiffBands& bands) {
  if (bands.Depth() == CV_16F) {
    cv::Mat floats;
    cv::Mat(samples.size(), CV_16FC(bands.count), samples.data).convertTo(floats, CV_32F);
    return floats;
  }
  if (samples.depth() == CV_32S && bands.format != SAMPLEFORMAT_INT) {
    samples.convertTo(samples, CV_64F);
    cv::Mat values = samples.reshape(1);
    cv::add(values, std::ldexp(1, 32), values, values < 0);
  }
  return samples;
}

// libtiff itself turns palettes, YCbCr, Lab and LogLuv into colours.
cv::Mat ReadColours(const TiffFile& tiff, const TiffBands& bands, cv::Size size) {
  std::array<char, 1024> objection{};
  if (TIFFRGBAImageOK(tiff.get(), objection.data()) == 0) {
    throw Unsupported("TIFF", std::format("photometric interpretation {} and {} samples of {} bits",
                                          bands.meaning, bands.count, bands.bits));
  }
  cv::Mat colours = cv::Mat::zeros(size, CV_8UC4);
  if (TIFFReadRGBAImageOriented(tiff.get(), size.width, size.height, colours.ptr<std::uint32_t>(),
                                tiff.Tag(TIFFTAG_ORIENTATION), 1) == 0)
    throw tiff.Failure();
  return colours;
}

void MixInks(Raster& raster) {
  cv::Mat bytes;
  raster.samples.convertTo(bytes, CV_8U, raster.samples.depth() == CV_8U ? 1 : 1.0 / 257);
  std::vector<cv::Mat> planes;
  cv::split(bytes, planes);
  cv::merge(planes.data(), 4, bytes);
  std::vector<cv::Mat> parts{ColoursOfInks(bytes, raster.profile)};
  if (raster.alpha >= 0) parts.push_back(planes[raster.alpha]);
  cv::merge(parts, raster.samples);
  raster = {.samples = raster.samples,
            .is_bgr = true,
            .alpha = raster.alpha < 0 ? -1 : 3,
            .orientation = raster.orientation};
}

}  // namespace

ImageHeader ReadTiff(std::string_view file) {
  const TiffFile tiff(file);
  const TiffBands bands(tiff, file);
  const std::uint16_t compression = tiff.Tag(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0) {
    const TIFFCodec* const codec = TIFFFindCODEC(compression);
    throw Unsupported(
        "TIFF", std::format("compression {}", codec != nullptr ? codec->name : std::to_string(compression)));
  }
  ImageHeader header{tiff.Tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                     tiff.Tag<std::uint32_t>(TIFFTAG_IMAGELENGTH)};
  if (bands.AreValues() || bands.AreInks()) {
    const int depth = bands.Depth();
    // Bytes that are signed are in a sensor's units too.
    header.sample_bytes =
        depth == CV_8U || depth == CV_16U ? CV_ELEM_SIZE1(depth) : std::max(4, CV_ELEM_SIZE1(depth));
    header.alpha_may_be_band = bands.AlphaMayBeBand();
    header.bands = bands.count - (bands.alpha < 0 ? 0 : 1) - (bands.AreInks() ? 1 : 0);
  }
  // A smaller copy or a mask is no page.
  header.has_more_pages =
      TIFFLastDirectory(tiff.get()) == 0 && TIFFReadDirectory(tiff.get()) != 0 &&
      (tiff.Tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
  return header;
}

Raster DecodeTiff(const Encoded& image) {
  const TiffFile tiff(image.file);
  const TiffBands bands(tiff, image.file);
  const cv::Size size(static_cast<int>(image.header.width), static_cast<int>(image.header.height));
  Raster raster{.alpha = bands.alpha,
                .premultiplied = bands.premultiplied,
                .alpha_may_be_band = bands.AlphaMayBeBand(),
                .inverted = bands.meaning == PHOTOMETRIC_MINISWHITE,
                .orientation = tiff.Tag(TIFFTAG_ORIENTATION),
                .profile = tiff.Profile()};
  if (!bands.AreValues() && !bands.AreInks()) {
    raster.samples = ReadColours(tiff, bands, size);
    raster.alpha = 3;
    raster.premultiplied = true;
    return raster;
  }
  if (bands.AreInks() && (bands.ArePacked() || (bands.Depth() != CV_8U && bands.Depth() != CV_16U)))
    throw Unsupported("TIFF", "inks that are not of 8 or 16 bits");
  raster.samples = Widened(ReadBlocks(tiff, bands, size), bands);
  // libtiff hands 12-bit JPEG over in pairs of samples, and loses one that is left.
  if (bands.bits == 12 && tiff.Tag(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG && size.width > 1 &&
      size.width % 2 == 1 && TIFFIsTiled(tiff.get()) == 0)
    raster.samples.col(size.width - 2).copyTo(raster.samples.col(size.width - 1));
  if (bands.AreInks()) MixInks(raster);
  // Past 8 bits, white is where it would be if they were the upper bits of 16.
  if (bands.ArePacked())
    raster.white = bands.bits < 8 ? (1 << bands.bits) - 1 : std::ldexp(UINT16_MAX, bands.bits - 16);
  return raster;
}

std::string EncodeRaster(const Raster& raster) {
  cv::Mat samples = raster.samples.clone();
  if (raster.is_bgr) cv::mixChannels(raster.samples, samples, {0, 2, 2, 0});
  const int depth = samples.depth();
  int format = SAMPLEFORMAT_INT;
  if (depth == CV_8U || depth == CV_16U) format = SAMPLEFORMAT_UINT;
  if (depth == CV_32F || depth == CV_64F) format = SAMPLEFORMAT_IEEEFP;
  std::vector<std::uint16_t> extras(samples.channels() - 1, EXTRASAMPLE_UNSPECIFIED);
  if (raster.alpha > 0)
    extras[raster.alpha - 1] = raster.premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;

  std::ostringstream file;
  auto tiff = Owned(TIFFStreamOpen("", &file), TIFFClose);
  if (!tiff) throw std::bad_alloc();
  const std::array<std::pair<int, int>, 9> tags{
      {{TIFFTAG_IMAGEWIDTH, samples.cols},
       {TIFFTAG_IMAGELENGTH, samples.rows},
       {TIFFTAG_ROWSPERSTRIP, samples.rows},
       {TIFFTAG_SAMPLESPERPIXEL, samples.channels()},
       {TIFFTAG_BITSPERSAMPLE, 8 * samples.elemSize1()},
       {TIFFTAG_SAMPLEFORMAT, format},
       {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
       {TIFFTAG_PHOTOMETRIC, raster.inverted ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK},
       {TIFFTAG_ORIENTATION, raster.orientation}}};
  for (const auto& [tag, value] : tags) TIFFSetField(tiff.get(), tag, value);
  if (!extras.empty())
    TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
  if (TIFFWriteEncodedStrip(tiff.get(), 0, samples.data, samples.dataend - samples.data) < 0)
    throw std::bad_alloc();
  tiff.reset();
  return std::move(file).str();
}

}  // namespace hack
