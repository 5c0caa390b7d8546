#include "client/output/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <indicators/progress_bar.hpp>

#include "client/output/console.h"

namespace hack {
namespace {

namespace option = indicators::option;

constexpr std::chrono::milliseconds kBarInterval(100);
constexpr std::chrono::seconds kLineInterval(10);
constexpr int kBarSteps = 1000;

}  // namespace

ProgressMeter::ProgressMeter() {
  if (isatty(STDERR_FILENO) == 0) return;
  bar_ = std::make_unique<indicators::ProgressBar>(option::BarWidth(30), option::MaxProgress(kBarSteps),
                                                   option::Stream(std::cerr));
}

ProgressMeter::~ProgressMeter() { Clear(); }

void ProgressMeter::Clear() {
  if (bar_) std::cerr << "\r\x1B[K";
}

std::string ProgressMeter::TimeLeft(double fraction) const {
  const double elapsed = std::chrono::duration<double>(Clock::now() - started_).count();
  const double gained = fraction - first_fraction_;
  if (elapsed < 2 || gained < 0.005) return "";
  const auto seconds = std::lround(elapsed * (1 - fraction) / gained);
  return seconds < 100 ? fmt::format(", {} s left", seconds)
                       : fmt::format(", {} min left", (seconds + 30) / 60);
}

void ProgressMeter::Show(const std::string& label, double fraction) {
  const Clock::time_point now = Clock::now();
  if (label != label_) {
    label_ = label;
    first_fraction_ = fraction;
    started_ = now;
    Clear();
  } else if (now - shown_ < (bar_ ? kBarInterval : kLineInterval)) {
    return;
  }
  shown_ = now;
  const std::string state = fmt::format("{:.0f}%{}", std::floor(100 * fraction), TimeLeft(fraction));
  if (!bar_) return Note(label + ": " + state);
  bar_->set_option(option::PrefixText(label + " "));
  bar_->set_option(option::PostfixText(fmt::format("{:<20}", state)));
  // A full bar would end its line, and this one is cleared instead.
  bar_->set_progress(std::clamp(static_cast<int>(fraction * kBarSteps), 0, kBarSteps - 1));
}

}  // namespace hack
