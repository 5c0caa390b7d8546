#include "core/training/options.h"

#include <algorithm>

#include "core/errors/error.h"
#include "core/matching/costs.h"
#include "core/neighbours/anchors.h"
#include "core/neighbours/class_means.h"

namespace hack {
namespace {

void Require(bool holds, const char* rule) {
  if (!holds) throw Error(ErrorCode::kInvalid, rule);
}

std::size_t DivideUp(std::size_t total, std::size_t parts) { return (total + parts - 1) / parts; }

// Activations and their gradients. LeNet's take `lenet_bytes` for each pixel of each image.
std::uint64_t StepBytes(const TrainingOptions& options, std::size_t images, std::uint64_t lenet_bytes) {
  const EncoderSpec& encoder = options.encoder;
  const std::uint64_t pixel_bytes = encoder.architecture == Architecture::kLeNet ? lenet_bytes : 2400;
  const std::uint64_t batch = std::min<std::uint64_t>(options.schedule.batch_size, images);
  const std::uint64_t side = encoder.RowShape().side;
  return (encoder.recipe == Recipe::kPaper ? batch : batch * 3 / 2) * side * side * pixel_bytes;
}

}  // namespace

int Schedule::EpochsFor(std::size_t images) const {
  return std::max(epochs, static_cast<int>(DivideUp(least_steps, DivideUp(images, batch_size))));
}

Schedule ScheduleFor(Recipe recipe, const Schedule& chosen) {
  Require(chosen.epochs >= 0 && chosen.epochs <= 1'000'000, "epochs must be from 1 to 1,000,000");
  Require(chosen.batch_size >= 0 && chosen.batch_size <= kMostAssigned,
          "the batch size must be from 1 to 8,192");
  Require(chosen.learning_rate >= 0 && chosen.learning_rate <= 1000,
          "the learning rate must be above 0 and at most 1,000");
  Schedule schedule =
      recipe == Recipe::kPaper
          ? Schedule{.epochs = 200, .batch_size = 1024, .learning_rate = 0.1}
          : Schedule{.epochs = 30, .least_steps = 120, .batch_size = 256, .learning_rate = 0.002};
  if (chosen.epochs != 0) {
    schedule.epochs = chosen.epochs;
    schedule.least_steps = 0;
  }
  if (chosen.batch_size != 0) schedule.batch_size = chosen.batch_size;
  if (chosen.learning_rate != 0) schedule.learning_rate = chosen.learning_rate;
  return schedule;
}

std::size_t RivalSampleSize(std::size_t rivals) {
  return std::max(kBankSize, DivideUp(kNegativesOfEachSort, std::max<std::size_t>(rivals, 1)));
}

std::uint64_t TrainingBytes(const TrainingOptions& options, std::size_t images) {
  constexpr std::uint64_t kLibraries = 300 << 20;
  const std::uint64_t step = StepBytes(options, images, options.encoder.recipe == Recipe::kPaper ? 400 : 200);
  const std::uint64_t batch = std::min<std::uint64_t>(options.schedule.batch_size, images);
  const std::uint64_t rows = 3 * (images + 2 * kNegativesOfEachSort + kRivalCount * kBankSize);
  return kLibraries + step + batch * batch * sizeof(float) +
         rows * (options.encoder.RowShape().RowBytes() + 200);
}

std::uint64_t TrainingGpuBytes(const TrainingOptions& options, std::size_t images) {
  constexpr std::uint64_t kWorkspaces = 128 << 20;  // cuBLAS's, cuDNN's and the neighbour search's
  return kWorkspaces + StepBytes(options, images, 600) +
         (images + 2 * kNegativesOfEachSort) * (options.encoder.RowShape().RowBytes() + 50);
}

}  // namespace hack
