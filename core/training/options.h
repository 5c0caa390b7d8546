#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/encoders/encoder_spec.h"

namespace hack {

struct Schedule {
  int epochs = 0;
  int least_steps = 0;  // a small class gets more epochs, to reach this many
  int batch_size = 0;
  double learning_rate = 0;

  int EpochsFor(std::size_t images) const;
  bool operator==(const Schedule&) const = default;
};

struct TrainingOptions {
  EncoderSpec encoder;
  Schedule schedule;
  std::uint64_t seed = 0;
  std::optional<double> false_alarm;  // the share of good new images that may be called outliers
};

// The recipe's own schedule, with whatever `chosen` sets (is not zero) in its place. Epochs that are chosen
// are run exactly. Throws Error for a value out of range.
Schedule ScheduleFor(Recipe recipe, const Schedule& chosen);

// How many of each rival's rows a class wants, for its bank and its negatives.
std::size_t RivalSampleSize(std::size_t rivals);

// An estimate of the most memory that a process needs to train one class on the CPU.
std::uint64_t TrainingBytes(const TrainingOptions& options, std::size_t images);

// The same, of a GPU's memory.
std::uint64_t TrainingGpuBytes(const TrainingOptions& options, std::size_t images);

inline constexpr std::size_t kNegativesOfEachSort = 2000;  // from rivals, and spoiled

}  // namespace hack
