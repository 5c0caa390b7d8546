#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "core/encoders/encoder_spec.h"

namespace hack {

// A job whose images are going through a backbone.
struct ForecastJob {
  EncoderSpec encoder;
  Device device;
  int cores = 1;
  std::int64_t images = 0;  // with those whose features were cached
};

// Tells once how long a job will take, from the pace of its backbone. Thread-safe.
class Forecast {
 public:
  explicit Forecast(ForecastJob job) : job_(std::move(job)) {}

  // Takes the share of the features that are made. Returns the words when it first has a steady pace to go
  // by, unless the job is too short to need them.
  std::optional<std::string> Note(double fraction, std::chrono::steady_clock::time_point now);

 private:
  struct Moment {
    double fraction;
    std::chrono::steady_clock::time_point time;
  };

  ForecastJob job_;
  std::mutex mutex_;             // guards those below
  std::optional<Moment> first_;  // the workers have started by then
  bool has_spoken_ = false;
};

}  // namespace hack
