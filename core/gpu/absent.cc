#include <stdexcept>

#include "core/gpu/gpu.h"

namespace hack::gpu {
namespace {

[[noreturn]] void Refuse() { throw std::logic_error("this build has no CUDA support"); }

}  // namespace

Card Describe(int /*index*/) { Refuse(); }
std::uint64_t ReclaimMemory(int /*index*/) { Refuse(); }
void LimitMemory(int /*index*/, std::uint64_t /*bytes*/) { Refuse(); }
void OnOwnStream(int /*index*/, const std::function<void()>& /*work*/) { Refuse(); }
void OnLastingThread(int /*index*/, const std::function<void()>& /*work*/) { Refuse(); }
void PlaceRows(const LossRows& /*step*/) { Refuse(); }
void DifferentiateRows(const LossRows& /*step*/, float* /*gradients*/) { Refuse(); }
void BetweenCaptures(const std::function<void()>& /*step*/) { Refuse(); }
std::function<void()> Replaying(const std::function<void()>& /*step*/) { Refuse(); }

}  // namespace hack::gpu
