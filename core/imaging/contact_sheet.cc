#include "core/imaging/contact_sheet.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>

namespace hack {
namespace {

constexpr int kExhibitSide = 160;
constexpr int kSheetGap = 16;
constexpr int kCaptionLine = 18;
constexpr int kCaptionHeight = 3 * kCaptionLine + 4;
constexpr int kSheetRowHeight = kExhibitSide + kCaptionHeight + kSheetGap;
constexpr int kSubjectSide = kSheetRowHeight + kExhibitSide;
constexpr double kCaptionScale = 0.45;

// A path's end says the most, so a line that is too wide loses its start.
std::string CaptionWithin(const std::string& line, int width) {
  constexpr std::size_t kLongest = 100;
  std::string text;
  for (const char byte : line) {
    if ((byte & 0xC0) != 0x80) text += byte >= ' ' && byte <= '~' ? byte : '?';
  }
  const auto fits = [&] {
    return cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, kCaptionScale, 1, nullptr).width <= width;
  };
  text.erase(0, text.size() - std::min(text.size(), kLongest));
  while (!fits()) text.replace(0, 4, "...");
  return text;
}

// Colours are blue, green and red, as in the report's light theme.
void DrawExhibit(const Exhibit& exhibit, cv::Point corner, int side, cv::Mat& sheet) {
  const cv::Rect place(corner, cv::Size(side, side));
  sheet(place).setTo(cv::Scalar(241, 238, 236));
  const std::vector<std::uint8_t> file(exhibit.thumbnail.begin(), exhibit.thumbnail.end());
  if (const cv::Mat picture = file.empty() ? cv::Mat() : cv::imdecode(file, cv::IMREAD_COLOR);
      !picture.empty()) {
    const int longest = std::max(picture.cols, picture.rows);
    const cv::Size size(std::max(1, picture.cols * side / longest),
                        std::max(1, picture.rows * side / longest));
    const cv::Point margin((side - size.width) / 2, (side - size.height) / 2);
    cv::resize(picture, sheet(cv::Rect(corner + margin, size)), size, 0, 0,
               longest > side ? cv::INTER_AREA : cv::INTER_CUBIC);
  }
  if (exhibit.flagged) cv::rectangle(sheet, place, cv::Scalar(12, 65, 194), 3);
  cv::Point pen = corner + cv::Point(0, side);
  for (const std::string& line : exhibit.lines) {
    pen.y += kCaptionLine;
    cv::putText(sheet, CaptionWithin(line, side), pen, cv::FONT_HERSHEY_SIMPLEX, kCaptionScale,
                cv::Scalar(33, 30, 28), 1, cv::LINE_AA);
  }
}

}  // namespace

std::string DrawContactSheet(std::span<const Exhibit> subjects, std::span<const Exhibit> others) {
  const int columns = static_cast<int>(others.size() + 1) / 2;
  const int left = static_cast<int>(subjects.size()) * (kSubjectSide + kSheetGap) + 2 * kSheetGap;
  cv::Mat sheet(kSheetGap + 2 * kSheetRowHeight, left + columns * (kExhibitSide + kSheetGap), CV_8UC3,
                cv::Scalar::all(255));
  for (int i = 0; i < std::ssize(subjects); ++i)
    DrawExhibit(subjects[i], {kSheetGap + i * (kSubjectSide + kSheetGap), kSheetGap}, kSubjectSide, sheet);
  for (int i = 0; i < std::ssize(others); ++i) {
    const cv::Point corner(left + i % columns * (kExhibitSide + kSheetGap),
                           kSheetGap + i / columns * kSheetRowHeight);
    DrawExhibit(others[i], corner, kExhibitSide, sheet);
  }
  std::vector<std::uint8_t> file;
  cv::imencode(".png", sheet, file);
  return {file.begin(), file.end()};
}

}  // namespace hack
