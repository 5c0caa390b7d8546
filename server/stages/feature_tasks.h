#pragma once

#include <span>
#include <string>

#include "server/jobs/job_run.h"

// What the stages that turn files into cached features have in common.

namespace hack {

// For each thread that decodes: the libraries, a backbone and the data set's largest picture.
std::uint64_t DecodingWorkerBytes(const JobRun& job);

// What a worker needs for its backbone, beyond what that allows for any. While it is built, the file is there
// too.
std::uint64_t LargeBackboneBytes(const EncoderSpec& encoder);

// A GPU has one worker, so each of the workload's tasks decodes on several cores.
void ShareCoresOnAGpu(const Capacity& capacity, Workload& workload);

// A backbone's tasks are whole batches. On a CPU they are short, so that all workers end together.
std::int64_t BackboneTaskFiles(const Capacity& capacity, std::int64_t images);

// A task that caches the features of `files` under `preprocessing`. The caller says how it lists them.
Task FeatureTask(Store& store, std::span<const StoredFile> files, const std::string& preprocessing);

void ExecuteFeatureTasks(JobRun& job, std::vector<Task> tasks);

enum class Spoiling : std::uint8_t { kNo, kYes };

Work MakeFeatureWork(Spoiling spoiling);

}  // namespace hack
