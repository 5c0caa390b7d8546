#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/imaging/decode.h"
#include "tests/core/throws.h"

namespace hack {
namespace {

using namespace std::string_literals;
using Pixels = std::vector<std::uint8_t>;

constexpr std::uint64_t kNoLimit = 1'000'000'000;
constexpr FeatureShape kColour{.channels = 3, .side = 16};
constexpr FeatureShape kGrey{.channels = 1, .side = 16};

std::string Encode(const cv::Mat& image, const std::string& extension) {
  Pixels bytes;
  cv::imencode(extension, image, bytes);
  return {bytes.begin(), bytes.end()};
}

Pixels Read(const std::string& file, FeatureShape shape = kColour) {
  return DecodeImage(file, ReadImageHeader(file, kNoLimit), shape);
}

double MeanGap(const Pixels& a, const Pixels& b) {
  return cv::norm(a, b, cv::NORM_L1) / static_cast<double>(a.size());
}

// 64 x 48, and different under every turn and flip.
cv::Mat Scene() {
  cv::Mat scene(48, 64, CV_8UC3, cv::Scalar(170, 85, 0));
  cv::rectangle(scene, cv::Rect(0, 0, 32, 16), cv::Scalar(0, 0, 255), cv::FILLED);
  return scene;
}

std::string WithOrientation(const std::string& jpeg, int orientation) {
  return jpeg.substr(0, 2) + "\xFF\xE1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
         static_cast<char>(orientation) + std::string(6, '\0') + jpeg.substr(2);
}

constexpr std::array kExtensions{".png", ".jpg", ".bmp", ".tiff", ".webp", ".avif", ".gif", ".ppm"};

TEST(Imaging, PlanesAreRedGreenBlue) {
  const Pixels planes = Read(Encode(Scene(), ".png"));
  EXPECT_THAT((Pixels{planes[0], planes[256], planes[512]}), testing::ElementsAre(255, 0, 0));
  EXPECT_THAT((Pixels{planes[255], planes[511], planes[767]}), testing::ElementsAre(0, 85, 170));
}

TEST(Imaging, EveryFormatGivesItsSizeAndThePicture) {
  for (const std::string extension : kExtensions) {
    const std::string file = Encode(Scene(), extension);
    const ImageHeader header = ReadImageHeader(file, kNoLimit);
    EXPECT_EQ(header.width, 64) << extension;
    EXPECT_EQ(header.height, 48) << extension;
    EXPECT_LT(MeanGap(Read(file), Read(Encode(Scene(), ".png"))), extension == ".gif" ? 8 : 3) << extension;
  }
}

TEST(Imaging, EveryFormatIsRefusedWhenCutShort) {
  for (const std::string extension : kExtensions) {
    const std::string file = Encode(Scene(), extension);
    for (const std::size_t length : {std::size_t{20}, file.size() / 2, file.size() * 9 / 10}) {
      EXPECT_THAT([&] { Read(file.substr(0, length)); }, ThrowsError("truncated"))
          << extension << " " << length;
    }
  }
}

TEST(Imaging, APngWhoseLastChunkClaimsGigabytesIsRefusedByItsHeader) {
  std::string png = Encode(Scene(), ".png");
  png[png.rfind("IEND") - 4] = '\xFF';
  EXPECT_THAT([&] { ReadImageHeader(png, kNoLimit); }, ThrowsError("truncated"));
}

TEST(Imaging, DataAfterTheEndOfAJpegIsIgnored) {
  const std::string jpeg = Encode(Scene(), ".jpg");
  EXPECT_EQ(Read(jpeg + "a phone's video \xFF\xC0"), Read(jpeg));
}

TEST(Imaging, ExifOrientationIsAppliedAsOpenCvDoesForOpaqueImages) {
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const std::string file = WithOrientation(Encode(Scene(), ".jpg"), orientation);
    const cv::Mat upright = cv::imdecode(Pixels(file.begin(), file.end()), cv::IMREAD_COLOR);
    EXPECT_EQ(upright.cols, orientation < 5 ? 64 : 48);
    EXPECT_EQ(Read(file), Read(Encode(upright, ".png"))) << orientation;
  }
}

TEST(Imaging, SixteenBitsEqualEight) {
  cv::Mat deep;
  Scene().convertTo(deep, CV_16U, 257);
  EXPECT_EQ(Read(Encode(deep, ".png")), Read(Encode(Scene(), ".png")));
  EXPECT_EQ(Read(Encode(deep, ".tiff")), Read(Encode(Scene(), ".png")));
}

TEST(Imaging, TransparencyIsPutOnWhite) {
  cv::Mat art(48, 64, CV_8UC4, cv::Scalar(0, 0, 0, 0));
  cv::Mat twin(48, 64, CV_8UC3, cv::Scalar::all(255));
  cv::circle(art, {20, 20}, 12, cv::Scalar(0, 0, 0, 255), 3);
  cv::circle(twin, {20, 20}, 12, cv::Scalar::all(0), 3);
  for (const char* extension : {".png", ".tiff", ".webp"}) {
    EXPECT_EQ(Read(Encode(art, extension)), Read(Encode(twin, ".png"))) << extension;
  }
}

TEST(Imaging, GreySavedAsColourIsTheSameImage) {
  cv::Mat grey;
  cv::Mat colour;
  cv::cvtColor(Scene(), grey, cv::COLOR_BGR2GRAY);
  cv::cvtColor(grey, colour, cv::COLOR_GRAY2BGR);
  for (const FeatureShape shape : {kGrey, kColour})
    EXPECT_EQ(Read(Encode(grey, ".png"), shape), Read(Encode(colour, ".png"), shape));
  EXPECT_TRUE(LooksGrey(Read(Encode(colour, ".jpg"))));
  EXPECT_FALSE(LooksGrey(Read(Encode(Scene(), ".jpg"))));
}

TEST(Imaging, AnyAspectIsResizedWhole) {
  EXPECT_EQ(Read(Encode(cv::Mat(1, 1, CV_8U, 77), ".png"), kGrey), Pixels(256, 77));
  cv::Mat stripes(1, 3200, CV_8U, cv::Scalar(0));
  for (int x = 0; x < stripes.cols; x += 4) stripes.at<std::uint8_t>(x) = 200;
  EXPECT_EQ(Read(Encode(stripes, ".png"), kGrey), Pixels(256, 50));
}

TEST(Imaging, ReasonsNameTheCause) {
  EXPECT_THAT([] { Read(""); }, ThrowsError("empty"));
  EXPECT_THAT([] { Read("BMW parts list, second edition"); }, ThrowsError("not an image"));
  EXPECT_THAT([] { Read("%PDF-1.7"); }, ThrowsError("PDF"));
  EXPECT_THAT([] { Read("v/1\x01\x02"); }, ThrowsError("OpenEXR images cannot be read"));
  EXPECT_THAT([] { ReadImageHeader("P5\n# big\n20000 20000\n255\n", 256'000'000); },
              ThrowsError("limit of 256 megapixels"));
}

}  // namespace
}  // namespace hack
