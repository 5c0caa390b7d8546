// Formats that OpenCV cannot write, against their clean twins.

#include <gtest/gtest.h>
#include <png.h>
#include <tiffio.h>
#include <turbojpeg.h>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <sstream>
#include <tiffio.hxx>

#include "core/codecs/raster.h"
#include "core/imaging/decode.h"

namespace hack {
namespace {

using Pixels = std::vector<std::uint8_t>;
constexpr FeatureShape kShape{.channels = 3, .side = 16};

Pixels PixelsOf(const std::string& file, FeatureShape shape = kShape) {
  return DecodeImage(file, ReadImageHeader(file, 256'000'000), shape);
}
Pixels Flat(int level) {
  return Pixels(kShape.RowBytes(), level);
}  // NOLINT(modernize-return-braced-init-list)

std::string FileOf(const cv::Mat& image, const std::string& extension, const std::vector<int>& options = {}) {
  Pixels bytes;
  cv::imencode(extension, image, bytes, options);
  return {bytes.begin(), bytes.end()};
}

// One pixel. Its stored value is transparent if `keyed`; a palette's entries are all grey 60.
std::string Png(int bits, int type, Pixels row, bool keyed) {
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp from, png_bytep bytes, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(from))->append(bytes, bytes + size);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  png_set_IHDR(png, info, 1, 1, bits, type, PNG_INTERLACE_NONE, 0, 0);
  const png_color entry{60, 60, 60};
  const png_byte clear = 0;
  const png_color_16 key{
      .gray = static_cast<png_uint_16>(bits == 16 ? row[0] << 8 | row[1] : row[0] >> (8 - bits))};
  if (type == PNG_COLOR_TYPE_PALETTE) png_set_PLTE(png, info, &entry, 1);
  if (keyed)
    png_set_tRNS(png, info, &clear, type == PNG_COLOR_TYPE_PALETTE ? 1 : 0,
                 type == PNG_COLOR_TYPE_PALETTE ? nullptr : &key);
  png_write_info(png, info);
  png_write_row(png, row.data());
  png_write_end(png, info);
  png_destroy_write_struct(&png, &info);
  return file;
}

// One pixel, whose last sample is alpha. A 16-bit sample repeats its byte.
std::string Tiff(const Pixels& samples, int bits, std::uint16_t alpha) {
  std::ostringstream file;
  TIFF* const tiff = TIFFStreamOpen("test", &file);
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 1);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 1);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, bits);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, static_cast<int>(samples.size()));
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, samples.size() == 2 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
  Pixels row;
  for (const std::uint8_t sample : samples) row.insert(row.end(), bits / 8, sample);
  TIFFWriteScanline(tiff, row.data(), 0, 0);
  TIFFClose(tiff);
  return file.str();
}

cv::Mat Photograph(int seed) {
  cv::Mat picture(12, 16, CV_8UC3);
  cv::RNG(seed).fill(picture, cv::RNG::UNIFORM, 0, 256);
  cv::resize(picture, picture, {1600, 1200}, 0, 0, cv::INTER_CUBIC);
  return picture;
}

TEST(ImageKinds, APngsTransparentValueIsWhite) {
  EXPECT_EQ(PixelsOf(Png(8, PNG_COLOR_TYPE_GRAY, {60}, false)), Flat(60));
  EXPECT_EQ(PixelsOf(Png(8, PNG_COLOR_TYPE_PALETTE, {0}, false)), Flat(60));
  EXPECT_EQ(PixelsOf(Png(8, PNG_COLOR_TYPE_PALETTE, {0}, true)), Flat(255));
  for (const int bits : {2, 8, 16})
    EXPECT_EQ(PixelsOf(Png(bits, PNG_COLOR_TYPE_GRAY, {0x40, 0x07}, true)), Flat(255)) << bits;
}

// Grey 100 at an alpha of 0.4, on white, is 193.
TEST(ImageKinds, AlphaIsAppliedOnceHoweverItIsStored) {
  EXPECT_EQ(PixelsOf(Png(8, PNG_COLOR_TYPE_GRAY_ALPHA, {100, 102}, false)), Flat(193));
  for (const int bits : {8, 16}) {
    EXPECT_EQ(PixelsOf(Tiff({100, 102}, bits, EXTRASAMPLE_UNASSALPHA)), Flat(193)) << bits;
    EXPECT_EQ(PixelsOf(Tiff({40, 102}, bits, EXTRASAMPLE_ASSOCALPHA)), Flat(193)) << bits;
    EXPECT_EQ(PixelsOf(Tiff({100, 100, 100, 102}, bits, EXTRASAMPLE_UNASSALPHA)), Flat(193)) << bits;
    EXPECT_EQ(PixelsOf(Tiff({40, 40, 40, 102}, bits, EXTRASAMPLE_ASSOCALPHA)), Flat(193)) << bits;
  }
}

TEST(ImageKinds, APgmIsScaledByItsLargestValue) {
  EXPECT_EQ(PixelsOf("P5 1 1 1000\n\x01\x90"), Flat(102));
  EXPECT_EQ(PixelsOf("P5 1 1 100\n\x28"), Flat(102));
  EXPECT_EQ(PixelsOf("P2 1 1 100\n40\n"), Flat(102));
  EXPECT_EQ(PixelsOf("P2 1 1 1000\n400\n"), Flat(102));
}

// JPEG stores its inks inverted: this is no cyan, full magenta and yellow, and no black.
TEST(ImageKinds, ACmykJpegHasItsColours) {
  const cv::Mat inks(16, 16, CV_8UC4, cv::Scalar(255, 0, 0, 255));
  tjhandle encoder = tjInitCompress();
  Pixels jpeg(1 << 16);
  unsigned char* buffer = jpeg.data();
  unsigned long size = jpeg.size();
  ASSERT_EQ(tjCompress2(encoder, inks.data, 16, 0, 16, TJPF_CMYK, &buffer, &size, TJSAMP_444, 100,
                        TJFLAG_NOREALLOC),
            0);
  tjDestroy(encoder);
  const Pixels red = PixelsOf(FileOf(cv::Mat(16, 16, CV_8UC3, cv::Scalar(0, 0, 255)), ".png"));
  EXPECT_LE(cv::norm(PixelsOf({buffer, buffer + size}), red, cv::NORM_INF), 3);
}

TEST(ImageKinds, ALargeJpegDecodedSmallIsStillTheSamePictureAndUpright) {
  const std::string jpeg = FileOf(Photograph(1), ".jpg");
  const std::string exif(
      "\xFF\xE1\0\x22"
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0",
      36);
  const std::string turned = jpeg.substr(0, 2) + exif + jpeg.substr(2);
  const cv::Mat whole = cv::imdecode(Pixels(turned.begin(), turned.end()), cv::IMREAD_COLOR);
  ASSERT_EQ(whole.cols, 1200);
  EXPECT_LE(cv::norm(PixelsOf(turned), PixelsOf(FileOf(whole, ".bmp")), cv::NORM_INF), 3);
}

TEST(ImageKinds, APhonePhotoDecodedAtTheLeastSizeHasNearlyTheSamePixelsAndShot) {
  cv::Mat photo;
  cv::resize(Photograph(1), photo, {4000, 3000}, 0, 0, cv::INTER_CUBIC);
  const std::string file = FileOf(photo, ".jpg");
  const ImageHeader header = ReadImageHeader(file, UINT64_MAX);
  const auto width_for = [&](bool small) {
    return DecodeRaster(file, header, {.side = 224, .decodes_small = small}).samples.cols;
  };
  EXPECT_EQ(width_for(false), 2000);  // as stored models read it
  EXPECT_EQ(width_for(true), 1000);
  Shot roomy;
  Shot least;
  const FeatureShape shape{.channels = 3, .side = 224};
  EXPECT_LE(
      cv::norm(DecodeImage(file, header, shape, {}, {.shot = &roomy}),
               DecodeImage(file, header, shape, {.decodes_small = true}, {.shot = &least}), cv::NORM_L1),
      0.5 * shape.RowBytes());
  EXPECT_EQ(least.grain, roomy.grain);
  EXPECT_NEAR(least.blur, roomy.blur, 0.1 * roomy.blur);
}

TEST(ImageKinds, TwoHundredMegapixelsAreRead) {
  EXPECT_EQ(PixelsOf(FileOf(cv::Mat(12'500, 16'000, CV_8U, cv::Scalar(90)), ".jpg")), Flat(90));
}

TEST(Trimming, AJpegLosesWhatPhonesAddAndDecodesAsBefore) {
  cv::Mat3b picture(24, 40);
  cv::randu(picture, 0, 255);
  const auto segment = [](char marker, const std::string& content) {
    const std::size_t length = content.size() + 2;
    return std::string{'\xFF', marker, static_cast<char>(length >> 8), static_cast<char>(length)} + content;
  };
  const std::string plain = FileOf(picture, ".jpg");
  const std::string turned = segment(
      '\xE1', std::string("Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0", 32));
  const std::string needed = plain.substr(0, 2) + turned + plain.substr(2);
  const std::string whole = plain.substr(0, 2) + segment('\xE1', "http://ns.adobe.com/xap/1.0/") + turned +
                            segment('\xE2', "MPF") + plain.substr(2) + plain + "ftypmp42";
  EXPECT_EQ(Trimmed(whole), needed);
  EXPECT_EQ(PixelsOf(needed), PixelsOf(whole));
  EXPECT_NE(PixelsOf(needed), PixelsOf(plain));
  for (const std::string& other :
       {FileOf(picture, ".png") + "more", plain.substr(0, 100), plain.substr(0, plain.size() - 2)})
    EXPECT_EQ(Trimmed(other), other);
}

}  // namespace
}  // namespace hack
