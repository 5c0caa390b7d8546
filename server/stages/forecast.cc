#include "server/stages/forecast.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/integer/transformer.h"
#include "server/stages/patch_tasks.h"

namespace hack {
namespace {

constexpr double kSecondsToMeasure = 2;
constexpr double kShortJobSeconds = 10;
constexpr double kLongJobSeconds = 300;
// What the stages after the backbone take on one core, and how many cores they keep busy.
constexpr double kLaterSecondsForAnImage = 0.006;
constexpr int kMostLaterCores = 8;
constexpr double kPassesForATile = 1.3;  // with --details: through the backbone again, and then the searches

std::string Roughly(double seconds) {
  if (seconds < 100) return fmt::format("{} s", 5 * std::lround(seconds / 5));
  if (seconds < 100 * 60) return fmt::format("{} min", std::lround(seconds / 60));
  return fmt::format("{:.1f} h", seconds / 3600);
}

// The shares are rough. docs/encoders.md has the measured speeds.
std::vector<std::string> FasterSettings(const ForecastJob& job, double backbone_seconds,
                                        double later_seconds) {
  const EncoderSpec& encoder = job.encoder;
  const BackboneEntry& backbone = encoder.architecture.backbone();
  std::vector<std::string> settings;
  const auto offer = [&](const std::string& flag, double share) {
    settings.push_back(fmt::format("{} ({})", flag, Roughly(share * backbone_seconds + later_seconds)));
  };
  if (!job.device.cuda && encoder.precision == Precision::kFloat32 && backbone.runs_in_integers &&
      CpuSuitsIntegers())
    offer("--precision int8", 0.45);
  const int smaller = encoder.size * 3 / 4 / backbone.sizes.step * backbone.sizes.step;
  if (smaller >= std::max(112, backbone.sizes.least))
    offer(fmt::format("--size {}", smaller), std::pow(static_cast<double>(smaller) / encoder.size, 2));
  if (backbone.parameters > 2 * ParseArchitecture("dinov2-small").backbone().parameters)
    settings.emplace_back("--encoder dinov2-small");
  return settings;
}

}  // namespace

std::optional<std::string> Forecast::Note(double fraction, std::chrono::steady_clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  if (!first_) first_ = {fraction, now};
  const double elapsed = std::chrono::duration<double>(now - first_->time).count();
  if (has_spoken_ || elapsed < kSecondsToMeasure || fraction <= first_->fraction) return std::nullopt;
  has_spoken_ = true;
  const double pass = elapsed / (fraction - first_->fraction);
  const double whole =
      pass * (job_.encoder.details ? 1 + kPassesForATile * static_cast<double>(UsualTiles(job_.encoder)) : 1);
  const double later =
      kLaterSecondsForAnImage * static_cast<double>(job_.images) / std::min(job_.cores, kMostLaterCores);
  const double left = whole - pass * fraction + later;
  if (left < kShortJobSeconds) return std::nullopt;
  std::string words = fmt::format("the whole job needs about {} more", Roughly(left));
  const std::vector<std::string> faster = FasterSettings(job_, whole, later);
  if (left >= kLongJobSeconds && !faster.empty())
    words += fmt::format(". Faster, at some cost in quality: {}", fmt::join(faster, ", or "));
  return words;
}

}  // namespace hack
