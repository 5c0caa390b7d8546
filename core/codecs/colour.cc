#include "core/codecs/colour.h"

#include <lcms2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <opencv2/core.hpp>
#include <vector>

#include "core/codecs/codecs.h"

namespace hack {
namespace {

constexpr cmsCIExyY kDaylight{0.3127, 0.3290, 1};

auto OpenProfile(std::string_view profile) {
  return Owned(profile.empty() ? nullptr : cmsOpenProfileFromMem(profile.data(), profile.size()),
               cmsCloseProfile);
}

double SrgbLight(double signal) {
  return signal <= 0.04045 ? signal / 12.92 : std::pow((signal + 0.055) / 1.055, 2.4);
}

// Brings high dynamic range, in multiples of paper white, under 1. It leaves all but the highlights alone.
double RolledOff(double light) {
  constexpr double kKnee = 0.75;
  return light <= kKnee ? light : kKnee + (1 - kKnee) * (light - kKnee) / (light + 1 - 2 * kKnee);
}

// The transfer functions of H.273, by their numbers there. Paper white is as in ITU-R BT.2408.
double LightOf(int transfer, double signal) {
  switch (transfer) {
    case 4:
      return std::pow(signal, 2.2);
    case 5:
      return std::pow(signal, 2.8);
    case 8:
      return signal;
    case 16: {  // PQ
      const double power = std::pow(signal, 1 / 78.84375);
      const double share = std::max(power - 0.8359375, 0.0) / (18.8515625 - 18.6875 * power);
      return RolledOff(std::pow(share, 1 / 0.1593017578125) * 10000 / 203);
    }
    case 18: {  // HLG
      const double scene = signal <= 0.5 ? signal * signal / 3
                                         : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
      return RolledOff(std::pow(scene, 1.2) * 1000 / 203);
    }
    default:
      return SrgbLight(signal);
  }
}

auto CurveOf(int transfer) {
  std::vector<cmsUInt16Number> table(4096);
  for (std::size_t i = 0; i < table.size(); ++i)
    table[i] = std::lround(UINT16_MAX * LightOf(transfer, static_cast<double>(i) / 4095));
  return Owned(cmsBuildTabulatedToneCurve16(nullptr, table.size(), table.data()), cmsFreeToneCurve);
}

std::shared_ptr<const ColourConversion> MakeConversion(std::string_view profile, int channels) {
  constexpr int kSteps = 6;
  constexpr double kUnseen = 2;  // levels
  const auto from = OpenProfile(profile);
  if (!from) return nullptr;
  const bool is_grey = cmsGetColorSpace(from.get()) == cmsSigGrayData;
  if (!is_grey && channels == 1) return nullptr;
  const auto to =
      Owned(is_grey ? cmsCreateGrayProfile(cmsD50_xyY(), CurveOf(13).get()) : cmsCreate_sRGBProfile(),
            cmsCloseProfile);
  const auto transform = [&](cmsUInt32Number input, cmsUInt32Number flags) {
    return Owned(cmsCreateTransform(from.get(), input, to.get(), is_grey ? TYPE_GRAY_8 : TYPE_BGR_8,
                                    INTENT_RELATIVE_COLORIMETRIC,
                                    cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_NOCACHE | flags),
                 cmsDeleteTransform);
  };
  // Little CMS has a fast and exact way for 8-bit colours. Its tables for the rest would be coarse in the
  // shadows.
  auto from_bytes = is_grey ? transform(TYPE_GRAY_8, cmsFLAGS_NOOPTIMIZE) : transform(TYPE_BGR_8, 0);
  auto from_words = transform(is_grey ? TYPE_GRAY_16 : TYPE_BGR_16, cmsFLAGS_NOOPTIMIZE);
  if (!from_bytes || !from_words) return nullptr;
  auto conversion = std::make_shared<const ColourConversion>(from_bytes.release(), from_words.release());
  // Off the edges of the gamut, where the smallest difference in a primary moves the other two by many
  // levels.
  cv::Mat3b lattice(1, kSteps * kSteps * kSteps);
  for (int i = 0; i < lattice.cols; ++i) {
    const auto level = [](int step) { return static_cast<std::uint8_t>(32 + 40 * (step % kSteps)); };
    lattice(i) = {level(i), level(i / kSteps), level(i / kSteps / kSteps)};
  }
  cv::Mat words;
  lattice.convertTo(words, CV_16U, 257);
  return cv::norm(conversion->Apply(words), lattice, cv::NORM_INF) > kUnseen ? conversion : nullptr;
}

}  // namespace

std::shared_ptr<const ColourConversion> ColourConversion::For(std::string_view profile, int channels) {
  // The files of a data set mostly share one.
  thread_local struct {
    std::string profile;
    int channels = 0;
    std::shared_ptr<const ColourConversion> conversion;
  } last;
  if (profile.empty()) return nullptr;
  if (profile != last.profile || channels != last.channels)
    last = {std::string(profile), channels, MakeConversion(profile, channels)};
  return last.conversion;
}

ColourConversion::ColourConversion(void* from_bytes, void* from_words)
    : from_bytes_(from_bytes, cmsDeleteTransform), from_words_(from_words, cmsDeleteTransform) {}

cv::Mat ColourConversion::Apply(const cv::Mat& picture) const {
  void* const transform = (picture.depth() == CV_8U ? from_bytes_ : from_words_).get();
  cv::Mat converted;
  if (cmsGetTransformInputFormat(transform) == TYPE_GRAY_8) {  // also for grey that was decoded as colour
    cv::Mat1b levels(1, 256);
    std::iota(levels.begin(), levels.end(), 0);
    cmsDoTransform(transform, levels.data, levels.data, levels.cols);
    cv::LUT(picture, levels, converted);
    return converted;
  }
  converted.create(picture.size(), CV_8UC(picture.channels()));
  const int count =
      picture.cols * (cmsGetTransformInputFormat(transform) == TYPE_GRAY_16 ? picture.channels() : 1);
  for (int y = 0; y < picture.rows; ++y) cmsDoTransform(transform, picture.ptr(y), converted.ptr(y), count);
  return converted;
}

cv::Mat3b ColoursOfInks(const cv::Mat4b& inks, std::string_view profile) {
  const auto from = OpenProfile(profile);
  const auto to = Owned(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const auto transform =
      Owned(from ? cmsCreateTransform(from.get(), TYPE_CMYK_8, to.get(), TYPE_BGR_8,
                                      INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_BLACKPOINTCOMPENSATION)
                 : nullptr,
            cmsDeleteTransform);
  cv::Mat3b colours(inks.size());
  for (int y = 0; y < inks.rows; ++y) {
    if (transform) {
      cmsDoTransform(transform.get(), inks[y], colours[y], inks.cols);
      continue;
    }
    for (int x = 0; x < inks.cols; ++x) {
      const cv::Vec4b& ink = inks(y, x);
      for (int band = 0; band < 3; ++band) colours(y, x)[2 - band] = (255 - ink[band]) * (255 - ink[3]) / 255;
    }
  }
  return colours;
}

void ColoursFromYcc(cv::Mat& samples, double middle) {
  const cv::Matx34d matrix(1, 0, 1.402, -1.402 * middle,                //
                           1, -0.344136, -0.714136, 1.058272 * middle,  //
                           1, 1.772, 0, -1.772 * middle);
  cv::transform(samples, samples, matrix);
}

std::string ProfileOfCodePoints(int primaries, int transfer) {
  constexpr cmsCIExyYTRIPLE kSrgb{{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};
  constexpr cmsCIExyYTRIPLE kBt2020{{0.708, 0.292, 1}, {0.170, 0.797, 1}, {0.131, 0.046, 1}};
  constexpr cmsCIExyYTRIPLE kP3{{0.680, 0.320, 1}, {0.265, 0.690, 1}, {0.150, 0.060, 1}};
  const cmsCIExyYTRIPLE* gamut = &kSrgb;
  if (primaries == 9) gamut = &kBt2020;
  if (primaries == 11 || primaries == 12) gamut = &kP3;
  if (gamut == &kSrgb && LightOf(transfer, 0.5) == SrgbLight(0.5)) return "";
  const auto curve = CurveOf(transfer);
  std::array curves{curve.get(), curve.get(), curve.get()};
  const auto profile = Owned(cmsCreateRGBProfile(&kDaylight, gamut, curves.data()), cmsCloseProfile);
  cmsUInt32Number size = 0;
  cmsSaveProfileToMem(profile.get(), nullptr, &size);
  std::string bytes(size, '\0');
  cmsSaveProfileToMem(profile.get(), bytes.data(), &size);
  return bytes;
}

}  // namespace hack
