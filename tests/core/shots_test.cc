#include "core/analysis/shots.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <cmath>
#include <functional>

#include "core/imaging/decode.h"
#include "tests/core/throws.h"

namespace hack {
namespace {

using Flaw = std::function<cv::Mat(const cv::Mat&)>;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr FeatureShape kPhotoInput{.channels = 3, .side = 224};

cv::Mat WithNoise(const cv::Mat& picture, double deviation) {
  cv::Mat noise(picture.size(), CV_16SC(picture.channels()));
  cv::RNG(1).fill(noise, cv::RNG::NORMAL, 0, deviation);
  cv::Mat noisy;
  cv::add(picture, noise, noisy, cv::noArray(), CV_8U);
  return noisy;
}

// Discs of many colours and sizes that hide each other, as things in a photo do.
cv::Mat Discs(int seed, cv::Size size = {320, 240}) {
  cv::RNG random(seed + 1);
  cv::Mat picture(size, CV_8UC3, cv::Scalar::all(120));
  for (int i = 0; i < 60; ++i) {
    const cv::Point centre{random.uniform(0, size.width), random.uniform(0, size.height)};
    const double level = random.uniform(20, 225);
    cv::circle(picture, centre, size.width / random.uniform(6, 40),
               {level + random.uniform(-20, 20), level, level}, cv::FILLED, cv::LINE_AA);
  }
  return picture;
}

cv::Mat Writing(const std::string& text, cv::Size size, int ground, int ink) {
  cv::Mat picture(size, CV_8U, cv::Scalar(ground));
  cv::putText(picture, text, {6, 22}, cv::FONT_HERSHEY_SIMPLEX, 0.8, cv::Scalar(ink), 2, cv::LINE_AA);
  return picture;
}

std::string JpegOf(const cv::Mat& picture) {
  std::vector<std::uint8_t> bytes;
  cv::imencode(".jpg", picture, bytes, {cv::IMWRITE_JPEG_QUALITY, 90});
  return {bytes.begin(), bytes.end()};
}

Shot ShotOf(const cv::Mat& picture) {
  const std::string file = JpegOf(picture);
  Shot shot;
  DecodeImage(file, ReadImageHeader(file, UINT64_MAX), kPhotoInput, {}, {.shot = &shot});
  return shot;
}

cv::Mat Untouched(const cv::Mat& picture) { return picture; }

Flaw Defocus(double deviation) {
  return [=](const cv::Mat& picture) {
    cv::Mat blurred;
    cv::GaussianBlur(picture, blurred, {}, deviation);
    return blurred;
  };
}

Flaw Shake(cv::Point reach) {
  return [=](const cv::Mat& picture) {
    cv::Mat path = cv::Mat::zeros(21, 21, CV_32F);
    cv::line(path, cv::Point(10, 10) - reach, cv::Point(10, 10) + reach, cv::Scalar(1));
    cv::Mat shaken;
    cv::filter2D(picture, shaken, -1, path / cv::sum(path)[0]);
    return shaken;
  };
}

Flaw Expose(double gain, double lift = 0) {
  return [=](const cv::Mat& picture) { return cv::Mat(picture * gain + cv::Scalar::all(lift)); };
}

cv::Mat Shrunk(const cv::Mat& picture) {
  cv::Mat small;
  cv::resize(picture, small, {}, 0.125, 0.125, cv::INTER_AREA);
  return small;
}

Flaw Noisy(const Flaw& flaw, double deviation) {
  return [=](const cv::Mat& picture) { return WithNoise(flaw(picture), deviation); };
}

std::vector<Shot> ShotsWith(const Flaw& flaw, int count, int first_seed = 0) {
  std::vector<Shot> shots(count);
  for (int i = 0; i < count; ++i) shots[i] = ShotOf(flaw(Discs(first_seed + i)));
  return shots;
}

UsualShot UsualOf(std::span<const Shot> shots) { return {shots, MedianShot(shots)}; }

const std::vector<Shot>& GoodShots() {
  static const std::vector<Shot> shots = ShotsWith(Untouched, 12, 100);
  return shots;
}

std::vector<std::pair<Flaw, Finding>> Flaws() {
  return {{Defocus(3), Finding::kBlurry},
          {Noisy(Defocus(5), 4), Finding::kBlurry},
          {Shake({10, 0}), Finding::kBlurry},
          {Shake({9, 5}), Finding::kBlurry},
          {Expose(0.05), Finding::kDark},
          {Noisy(Expose(0.2), 3), Finding::kDark},
          {Expose(1, 200), Finding::kOverexposed},
          {Expose(4), Finding::kOverexposed},
          {Expose(0), Finding::kBlank},
          {Expose(0, 255), Finding::kBlank},
          {Noisy(Expose(0, 128), 10), Finding::kBlank},
          {Shrunk, Finding::kTiny}};
}

TEST(Shots, EachFlawHasItsOwnWordInASetOfTwentyWithEightOfIt) {
  int number = 0;
  for (const auto& [flaw, finding] : Flaws()) {
    SCOPED_TRACE(number++);
    const std::vector<Shot> bad = ShotsWith(flaw, 8);
    std::vector<Shot> all = GoodShots();
    all.insert(all.end(), bad.begin(), bad.end());
    const UsualShot usual = UsualOf(all);
    for (const Shot& shot : bad) EXPECT_THAT(usual.Judge(shot), ElementsAre(finding));
    for (const Shot& shot : GoodShots()) EXPECT_THAT(usual.Judge(shot), IsEmpty());
  }
}

TEST(Shots, WhatAWholeClassSharesIsNoFlawUnlessTheClassIsVerySmall) {
  const Shot set_median = MedianShot(GoodShots());
  int number = 0;
  for (const auto& [flaw, finding] : Flaws()) {
    SCOPED_TRACE(number++);
    const std::vector<Shot> own = ShotsWith(flaw, 8);
    for (const Shot& shot : own) EXPECT_THAT(UsualShot(own, set_median).Judge(shot), IsEmpty());
    EXPECT_THAT(UsualShot(std::span(own).first(2), set_median).Judge(own[0]), ElementsAre(finding));
  }
}

TEST(Shots, DigitsOnBlackAndPagesOnWhiteAreGoodUntilTheyAreEmpty) {
  for (const auto& [size, ground, ink] :
       {std::tuple{cv::Size(28, 28), 0, 255}, {cv::Size(400, 560), 255, 0}}) {
    std::vector<Shot> shots;
    for (const char* const text : {"1", "2", "7", "8", "8 and more", "0 and a whole line of it"})
      shots.push_back(ShotOf(Writing(text, size, ground, ink)));
    const UsualShot usual = UsualOf(shots);
    for (const Shot& shot : shots) EXPECT_THAT(usual.Judge(shot), IsEmpty());
    EXPECT_THAT(usual.Judge(ShotOf(Writing("", size, ground, ink))), ElementsAre(Finding::kBlank));
  }
}

TEST(Shots, ATimeStampDoesNotHideBlur) {
  cv::Mat stamped = Defocus(4)(Discs(0));
  cv::putText(stamped, "12:30", {6, 22}, cv::FONT_HERSHEY_SIMPLEX, 0.7, cv::Scalar::all(255), 2);
  EXPECT_THAT(UsualOf(GoodShots()).Judge(ShotOf(stamped)), ElementsAre(Finding::kBlurry));
}

TEST(Shots, ALargePhotoHasItsTrueSizeAndShowsBlurThatAThumbnailWouldHide) {
  const cv::Mat large = Discs(0, {2400, 1800});
  const std::array sharp{ShotOf(large)};
  EXPECT_FLOAT_EQ(sharp[0].size, std::sqrt(2400.0F * 1800));
  EXPECT_THAT(UsualOf(sharp).Judge(ShotOf(Defocus(5)(large))), ElementsAre(Finding::kBlurry));
  EXPECT_THAT(UsualOf(sharp).Judge(ShotOf(Discs(1, {640, 480}))), IsEmpty());
}

TEST(Shots, PicturesOfAnyProportionsAreMeasured) {
  for (const cv::Size size : {cv::Size(1, 1), {3000, 1}, {4, 9}, {5, 5}, {7, 3000}, {3000, 11}}) {
    const Shot shot = ShotOf(WithNoise(cv::Mat(size, CV_8UC3, cv::Scalar::all(100)), 5));
    EXPECT_NEAR(shot.brightness, 100, 10) << size;
    EXPECT_EQ(UnpackShot(PackShot(shot)), shot) << size;
  }
}

TEST(Shots, MeasuringLeavesThePixelsAlone) {
  for (const cv::Mat& picture : {Discs(0), Writing("3", {28, 28}, 0, 255)}) {
    const std::string file = JpegOf(picture);
    const ImageHeader header = ReadImageHeader(file, UINT64_MAX);
    Shot shot;
    EXPECT_EQ(DecodeImage(file, header, kPhotoInput, {}, {.shot = &shot}),
              DecodeImage(file, header, kPhotoInput));
  }
}

TEST(Shots, WhatIsNotMeasuredIsNeitherJudgedNorLearnt) {
  std::vector<Shot> shots = GoodShots();
  shots.resize(100);
  EXPECT_EQ(MedianShot(shots), MedianShot(GoodShots()));
  EXPECT_THAT(UsualOf(shots).Judge({}), IsEmpty());
  EXPECT_THAT(UsualOf(std::vector<Shot>(3)).Save(), IsEmpty());
  EXPECT_FALSE(UnpackShot("damaged").IsMeasured());
}

TEST(Shots, TheUsualShotIsSavedAndCheckedWhenLoaded) {
  const Shot dark = ShotsWith(Expose(0.1), 1).front();
  std::vector<float> saved = UsualOf(GoodShots()).Save();
  EXPECT_THAT(UsualShot::Load(saved).Judge(dark), ElementsAre(Finding::kDark));
  EXPECT_THAT(UsualShot::Load({}).Judge(dark), IsEmpty());
  EXPECT_THAT([&] { UsualShot::Load(std::span(saved).first(3)); }, ThrowsError("damaged"));
  saved[1] = NAN;
  EXPECT_THAT([&] { UsualShot::Load(saved); }, ThrowsError("damaged"));
}

}  // namespace
}  // namespace hack
