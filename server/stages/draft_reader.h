#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/screening/screened_fit.h"
#include "server/worker/daemon_link.h"

namespace hack {

// What a worker reads of a screened draft once, for all its tasks of a stage.
struct DraftOutline {
  DraftOutline(DaemonLink& daemon, FeatureShape shape);

  std::map<std::size_t, std::string> names;
  Leaders leaders;
  std::unique_ptr<const Opinion> opinion;  // null in a model of one class
};

// Reads `count` rows of each rival when it is first called. The arguments must outlast it.
RivalSamples RivalSamplesOf(DaemonLink& daemon, const TaskBrief& task, const DraftOutline& outline,
                            std::size_t count);

// Reads each class's bank when it is first asked for. The arguments must outlast it.
Surroundings SurroundingsOf(DaemonLink& daemon, const TaskBrief& task, const DraftOutline& outline,
                            const Device& device);

}  // namespace hack
