#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace indicators {
class ProgressBar;
}  // namespace indicators

namespace hack {

// On standard error: a bar with the time left on a terminal, and otherwise a line every ten seconds.
class ProgressMeter {
 public:
  ProgressMeter();
  ~ProgressMeter();  // clears the bar

  // A new label starts the clock again.
  void Show(const std::string& label, double fraction);
  // Ends what was last shown. Without a terminal, a line says how long it took.
  void Finish();
  void Clear();

 private:
  using Clock = std::chrono::steady_clock;

  std::string TimeLeft(double fraction) const;

  std::unique_ptr<indicators::ProgressBar> bar_;  // null without a terminal
  std::string label_;
  double first_fraction_ = 0;
  std::optional<std::pair<Clock::time_point, double>>
      first_step_;  // when the fraction first rose, and to what
  Clock::time_point started_;
  Clock::time_point shown_;
};

}  // namespace hack
