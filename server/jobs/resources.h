#pragma once

#include <cstdint>
#include <filesystem>

namespace hack {

// What this process may really use, which in a container or a Slurm job is less than the machine has.
struct Resources {
  int cores = 1;
  std::uint64_t memory = 0;
};

// The machine's memory and this process's CPU affinity, within its cgroups' limits.
Resources UsableResources();

// Lowers `resources` to the limits of the cgroups (v1 or v2) that `membership` lists, in the form of
// /proc/self/cgroup, and of their ancestors under `mount`.
Resources WithinCgroups(Resources resources, const std::filesystem::path& membership,
                        const std::filesystem::path& mount);

}  // namespace hack
