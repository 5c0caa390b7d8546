#include "server/jobs/resources.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace hack {
namespace {

// A limit that is absent, "max" or -1 fails to read as a positive number, and so lowers nothing.
void ApplyLimits(Resources& resources, const std::filesystem::path& group) {
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    std::int64_t bytes = 0;
    std::ifstream(group / name) >> bytes;
    if (bytes > 0) resources.memory = std::min<std::uint64_t>(resources.memory, bytes);
  }
  std::int64_t quota = 0;
  std::int64_t period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0)
    resources.cores = static_cast<int>(std::clamp<std::int64_t>(quota / period, 1, resources.cores));
}

}  // namespace

Resources WithinCgroups(Resources resources, const std::filesystem::path& membership,
                        const std::filesystem::path& mount) {
  std::ifstream lines(membership);
  std::string number;
  std::string controllers;  // empty for v2; for v1 they name the hierarchy's folder
  std::string path;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    std::filesystem::path group = mount / controllers;
    ApplyLimits(resources, group);
    for (const auto& part : std::filesystem::path(path).relative_path())
      ApplyLimits(resources, group /= part);
  }
  return resources;
}

Resources UsableResources() {
  cpu_set_t usable;
  const bool has_affinity = sched_getaffinity(0, sizeof(usable), &usable) == 0;
  const Resources machine{
      .cores = has_affinity ? CPU_COUNT(&usable) : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
      .memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)};
  return WithinCgroups(machine, "/proc/self/cgroup", "/sys/fs/cgroup");
}

}  // namespace hack
