#pragma once

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <functional>
#include <map>
#include <string>
#include <vector>

// Generated pictures for the tests of copies: scenes, edits of them, and pictures that only share a ground.

namespace hack::scenes {

inline cv::Scalar AnyColour(cv::RNG& random) {
  return {random.uniform(20.0, 220.0), random.uniform(20.0, 220.0), random.uniform(20.0, 220.0)};
}

// Like a photograph, it has detail at every scale.
inline cv::Mat Scene(int seed) {
  cv::RNG random(seed + 1000);
  cv::Mat scene(6, 8, CV_8UC3);
  random.fill(scene, cv::RNG::UNIFORM, 40, 200);
  cv::resize(scene, scene, {400, 300}, 0, 0, cv::INTER_CUBIC);
  for (int i = 0; i < 60; ++i) {
    const cv::Point at(random.uniform(0, 400), random.uniform(0, 300));
    const cv::Size radii(random.uniform(4, 70 - i), random.uniform(4, 70 - i));
    const double angle = random.uniform(0, 180);
    cv::ellipse(scene, at, radii, angle, 0, 360, AnyColour(random), cv::FILLED, cv::LINE_AA);
  }
  cv::Mat grain(45, 60, CV_8UC3);
  random.fill(grain, cv::RNG::UNIFORM, 0, 30);
  cv::resize(grain, grain, scene.size(), 0, 0, cv::INTER_CUBIC);
  return scene + grain;
}

inline std::string Jpeg(const cv::Mat& picture, int quality = 90) {
  std::vector<std::uint8_t> bytes;
  cv::imencode(".jpg", picture, bytes, {cv::IMWRITE_JPEG_QUALITY, quality});
  return {bytes.begin(), bytes.end()};
}

inline cv::Mat Resized(const cv::Mat& picture, cv::Size size) {
  cv::Mat resized;
  cv::resize(picture, resized, size, 0, 0, cv::INTER_AREA);
  return resized;
}

inline cv::Mat Flipped(const cv::Mat& picture, int axis) {
  cv::Mat flipped;
  cv::flip(picture, flipped, axis);
  return flipped;
}

inline cv::Mat Written(const cv::Mat& picture, const std::string& text, cv::Point at, double size,
                       const cv::Scalar& colour) {
  cv::Mat written = picture.clone();
  cv::putText(written, text, at, cv::FONT_HERSHEY_SIMPLEX, size, colour, size < 1 ? 1 : 3, cv::LINE_AA);
  return written;
}

inline cv::Mat Captioned(const cv::Mat& scene) {
  return Written(scene, "SALE 50%", {20, 260}, 1.3, {255, 255, 255});
}

inline cv::Mat Mixed(const cv::Mat& scene, const cv::Mat& channels) {
  cv::Mat mixed;
  cv::transform(scene, mixed, channels);
  return mixed;
}

// Each takes a scene to an edited copy.
inline std::map<std::string, std::function<cv::Mat(const cv::Mat&)>> EditsByName() {
  const auto padded = [](const cv::Mat& scene) {
    cv::Mat square;
    cv::copyMakeBorder(scene, square, 50, 50, 0, 0, cv::BORDER_CONSTANT, cv::Scalar::all(255));
    return square;
  };
  const auto tilted = [](const cv::Mat& scene) {
    cv::Mat turned;
    cv::warpAffine(scene, turned, cv::getRotationMatrix2D({200, 150}, 4, 1), scene.size());
    return turned;
  };
  return {
      {"mirrored", [](const cv::Mat& scene) { return Flipped(scene, 1); }},
      {"turned", [](const cv::Mat& scene) { return Flipped(scene.t(), 1); }},
      {"upside down", [](const cv::Mat& scene) { return Flipped(scene, -1); }},
      {"tilted", tilted},
      {"cropped", [](const cv::Mat& scene) { return scene({40, 15, 340, 255}); }},
      {"cropped and mirrored", [](const cv::Mat& scene) { return Flipped(scene({120, 20, 240, 240}), 1); }},
      {"padded", padded},
      {"brighter", [](const cv::Mat& scene) { return cv::Mat(scene * 1.3); }},
      {"grey", [](const cv::Mat& scene) { return Mixed(scene, cv::Mat(cv::Matx13d(0.114, 0.587, 0.299))); }},
      {"tinted",
       [](const cv::Mat& scene) { return Mixed(scene, cv::Mat(cv::Matx33d::diag({0.6, 0.9, 1.1}))); }},
      {"captioned", Captioned}};
}

inline cv::Mat Form(int seed) {
  cv::RNG random(seed + 1);
  cv::Mat form = Written(cv::Mat(560, 400, CV_8UC3, cv::Scalar::all(255)), "APPLICATION", {70, 50}, 1.3, {});
  for (int field = 0; field < 7; ++field) {
    const int top = 90 + 65 * field;
    form = Written(form, "Field " + std::to_string(field), {20, top + 25}, 0.6, {});
    cv::rectangle(form, {120, top, 260, 40}, {}, 2);
    if (field < 3) form = Written(form, std::to_string(random.next()), {130, top + 27}, 0.6, {});
  }
  return form;
}

// One view, with a sensor's noise and a small thing somewhere in it.
inline cv::Mat CameraFrame(int seed) {
  cv::RNG random(seed + 1);
  cv::Mat frame = Scene(0);
  const cv::Point at(30 + seed * 97 % 340, 30 + seed * 61 % 240);
  cv::circle(frame, at, 12, cv::Scalar::all(seed % 2 * 245), cv::FILLED, cv::LINE_AA);
  cv::Mat noise(frame.size(), CV_8UC3);
  random.fill(noise, cv::RNG::UNIFORM, 0, 8);
  return frame + noise;
}

inline cv::Mat Icon(int seed, const cv::Mat& ground) {
  return Written(ground, std::string(1, static_cast<char>('A' + seed)), {185, 165}, 1.2, {0, 0, 0});
}

}  // namespace hack::scenes
