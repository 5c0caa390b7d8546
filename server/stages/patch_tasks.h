#pragma once

#include <memory>
#include <span>

#include "core/backbones/backbone.h"
#include "server/jobs/job_run.h"
#include "server/worker/daemon_link.h"

// What the two stages of --details have in common. Both take files through the backbone again, since every
// image's patches would be too much to keep.

namespace hack {

// Of a picture of the usual size.
std::int64_t UsualTiles(const EncoderSpec& encoder);

// With the backbone, and the memory for one thread that decodes.
Workload PatchWorkload(JobRun& job);

// Saves the regions in a task's outcome. Throws Error if it has a file that could not be read.
void SaveRegions(Store& store, const Draft& draft, std::size_t number, const TaskOutcome& outcome);

// The rest is for workers.
void PutRegions(std::int64_t file_id, const Regions& regions, TaskOutcome& outcome);

struct PatchReader {
  PatchReader(DaemonLink& daemon, const TaskBrief& task, const Device& device);

  struct Picture {
    InputHash leader{};  // its own hash, unless it is a copy
    Patches patches;
  };

  // Thread-safe.
  Picture Read(std::string_view file) const;

  EncoderSpec encoder;
  Backbone backbone;
  Leaders leaders;
};

}  // namespace hack
