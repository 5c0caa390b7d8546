#include "server/worker/rationing.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace hack {

Rationing::Turn::Turn(Rationing& rationing) : rationing_(rationing) {
  std::unique_lock lock(rationing.mutex_);
  rationing.changed_.wait(lock,
                          [&] { return rationing.is_on_cpu_ || rationing.running_ < rationing.at_once_; });
  rationing.most_running_ = std::max(rationing.most_running_, ++rationing.running_);
  round_ = rationing.round_;
  parts_ = rationing.parts_;
  is_on_cpu_ = rationing.is_on_cpu_;
}

Rationing::Turn::~Turn() {
  const std::scoped_lock lock(rationing_.mutex_);
  --rationing_.running_;
  rationing_.changed_.notify_all();
}

std::string Rationing::Turn::RanOut() {
  Rationing& all = rationing_;
  const std::scoped_lock lock(all.mutex_);
  if (all.round_ != round_) return "";
  ++all.round_;
  const int company = std::exchange(all.most_running_, 0);
  all.at_once_ = std::max(1, company / 2);
  if (company > 1) return fmt::format("with {} at a time", all.at_once_);
  if (all.parts_ < kMostParts) return fmt::format("with each batch in {} parts", all.parts_ *= 2);
  all.parts_ = 1;
  all.is_on_cpu_ = true;
  return "on the CPU, more slowly";
}

bool Rationing::Turn::GiveUp() {
  const std::scoped_lock lock(rationing_.mutex_);
  ++rationing_.round_;
  return !std::exchange(rationing_.is_on_cpu_, true);
}

}  // namespace hack
