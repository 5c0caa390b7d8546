#include "client/output/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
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
constexpr int kStateWidth = 19;  // " 99%, 999 min left"

}  // namespace

ProgressMeter::ProgressMeter() {
  if (isatty(STDERR_FILENO) == 0) return;
  bar_ = std::make_unique<indicators::ProgressBar>(option::MaxProgress(kBarSteps), option::Stream(std::cerr));
}

ProgressMeter::~ProgressMeter() { Clear(); }

void ProgressMeter::Clear() {
  if (bar_) std::cerr << "\r\x1B[K";
}

void ProgressMeter::Finish() {
  Clear();
  if (!bar_ && !label_.empty()) {
    Note(fmt::format("{}: done in {:.1f} s", label_,
                     std::chrono::duration<double>(Clock::now() - started_).count()));
  }
  label_.clear();
}

std::string ProgressMeter::TimeLeft(double fraction) const {
  if (!first_step_) return "";
  const double elapsed = std::chrono::duration<double>(Clock::now() - first_step_->first).count();
  const double gained = fraction - first_step_->second;
  if (elapsed < 2 || gained < 0.005) return "";
  const auto seconds = std::lround(elapsed * (1 - fraction) / gained);
  return seconds < 100 ? fmt::format(", {} s left", seconds)
                       : fmt::format(", {} min left", (seconds + 30) / 60);
}

void ProgressMeter::Show(const std::string& label, double fraction) {
  const Clock::time_point now = Clock::now();
  // The time that workers take to start says nothing of their pace.
  if (!first_step_ && fraction > first_fraction_) first_step_ = {now, fraction};
  if (label != label_) {
    Finish();
    label_ = label;
    first_fraction_ = fraction;
    first_step_.reset();
    started_ = shown_ = now;
    if (!bar_) return;
  } else if (now - shown_ < (bar_ ? kBarInterval : kLineInterval)) {
    return;
  }
  shown_ = now;
  const std::string state = fmt::format("{:.0f}%{}", std::floor(100 * fraction), TimeLeft(fraction));
  if (!bar_) return Note(label + ": " + state);
  winsize terminal{.ws_col = 80};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
  const int room =
      (terminal.ws_col > 0 ? terminal.ws_col : 80) - static_cast<int>(label.size()) - kStateWidth - 4;
  bar_->set_option(option::BarWidth(std::clamp(room, 1, 40)));
  bar_->set_option(option::PrefixText(label + " "));
  bar_->set_option(option::PostfixText(fmt::format("{:<{}}", state, kStateWidth - 1)));
  // A full bar would end its line, and this one is cleared instead.
  bar_->set_progress(std::clamp(static_cast<int>(fraction * kBarSteps), 0, kBarSteps - 1));
}

}  // namespace hack
