#include "server/serving/scoring_device.h"

#include <spdlog/spdlog.h>

#include "core/gpu/gpu.h"
#include "proto/wire/text.h"

namespace hack {

Device ScoringDevice::For(std::int64_t model_id) const {
  if (!device_.cuda) return device_;
  const std::scoped_lock lock(mutex_);
  const auto found = on_cpu_until_.find(model_id);
  const bool is_crowded_out =
      found != on_cpu_until_.end() && std::chrono::steady_clock::now() < found->second;
  return fault_.empty() && !is_crowded_out ? device_ : Device();
}

void ScoringDevice::Prepare(const Device& device) {
  const std::scoped_lock lock(mutex_);
  if (!device.cuda || is_prepared_) return;
  gpu::LimitMemory(device.index, gpu_memory_);
  is_prepared_ = true;
}

bool ScoringDevice::GiveWay(std::int64_t model_id, const std::string& model_name,
                            const std::exception& error) {
  constexpr std::chrono::minutes kTimeOnCpu(5);
  const GpuTrouble trouble = GpuTroubleIn(error);
  const std::scoped_lock lock(mutex_);
  if (trouble == GpuTrouble::kNoRoom || trouble == GpuTrouble::kUnfit) {
    const auto now = std::chrono::steady_clock::now();
    std::erase_if(on_cpu_until_, [&](const auto& entry) { return entry.second <= now; });
    if (on_cpu_until_.emplace(model_id, now + kTimeOnCpu).second) {
      spdlog::warn("the GPU cannot score with {} ({}), so that uses the CPU for {} minutes",
                   Printable(model_name), Printable(CauseOf(error)), kTimeOnCpu.count());
    }
  } else if (trouble == GpuTrouble::kFault && fault_.empty()) {
    fault_ = CauseOf(error);
    spdlog::error("the GPU failed in scoring: {}. Scoring goes on on the CPU until hackd is restarted",
                  Printable(fault_));
  }
  return trouble != GpuTrouble::kNone;
}

std::string ScoringDevice::fault() const {
  const std::scoped_lock lock(mutex_);
  return fault_;
}

}  // namespace hack
