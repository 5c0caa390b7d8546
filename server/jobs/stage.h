#pragma once

#include <functional>
#include <string_view>

#include "core/device/device.h"
#include "server/jobs/task.h"

namespace hack {

class DaemonLink;
class JobRun;

// Does one task, in a worker. All the worker's threads call the same one, with the same device and parts, so
// it may keep what it has loaded for the stage's other tasks.
using Work = std::function<TaskOutcome(DaemonLink&, const TaskBrief&, const Device&)>;

// One step of every job. Each is a file in server/stages/, which has both the daemon's and the worker's half.
struct Stage {
  std::string_view name;  // a job's progress shows it while the stage has tasks

  // In the daemon: does whatever the store still lacks, by itself or through JobRun::Execute(). It is called
  // again after a restart, and for jobs that have no use for it.
  void (*run)(JobRun& job) = nullptr;

  // In a worker, when it comes to this stage. Null for a stage that has no tasks.
  Work (*make_work)() = nullptr;
};

}  // namespace hack
