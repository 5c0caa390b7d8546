#include "server/operations/descriptors.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>

namespace hack {

ConnectionLimits ClaimDescriptors() {
  constexpr rlim_t kEnough = 65'536;  // some programs that the daemon starts close every possible one
  constexpr int kScarce = 8192;
  constexpr int kForTheStore = 256;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kEnough));
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto all = static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 1 << 20));
  const int part = std::max(all - kForTheStore, all / 4) / 16;
  const ConnectionLimits limits{8 * part, 4 * part, 3 * part, part, all < kScarce};
  if (limits.are_scarce) {
    spdlog::info(
        "the process may open only {} files, so it takes {} gRPC connections and closes idle ones soon", all,
        limits.grpc);
  }
  return limits;
}

}  // namespace hack
