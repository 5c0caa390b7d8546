#pragma once

#include <functional>

#include "server/jobs/capacity.h"
#include "server/jobs/job_log.h"
#include "server/store/store.h"

// From the options that a job was given to the settings that its model records.

namespace hack {

// Throws Error for options that could not work on this data set and device, whatever its images show.
void CheckOptions(Store& store, const DatasetRecord& dataset, const JobOptions& options,
                  const Device& device);

// The data set's classes, or for an unlabelled job the one class that takes their place.
std::vector<DatasetClassRecord> ClassesToPlan(Store& store, std::int64_t dataset_id,
                                              const EncoderSpec& encoder);

// Returns the share of these images that are grey.
using Survey = std::function<double(const std::vector<StoredFile>&)>;

ModelSettings ChooseSettings(Store& store, const JobRecord& job, const Capacity& capacity, const JobLog& log,
                             const Survey& survey);

}  // namespace hack
