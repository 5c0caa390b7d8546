#pragma once

#include <functional>

#include "server/jobs/capacity.h"
#include "server/jobs/job_log.h"
#include "server/jobs/rendering_choice.h"
#include "server/store/store.h"

// From the options that a job was given to the settings that its model records.

namespace hack {

// Throws Error for options that could not work on this data set and device, whatever its images show.
void CheckOptions(Store& store, const DatasetRecord& dataset, const JobOptions& options,
                  const Device& device);

// The data set's classes, or for an unlabelled job the one class that takes their place.
std::vector<DatasetClassRecord> ClassesToPlan(Store& store, std::int64_t dataset_id,
                                              const EncoderSpec& encoder);

// An image is small if neither side is longer.
inline constexpr int kSmallSide = 64;

// Returns a glimpse of each of these files that can be decoded. A job calls it at most once.
using Survey = std::function<std::vector<Glimpse>(const std::vector<StoredFile>&)>;

ModelSettings ChooseSettings(Store& store, const JobRecord& job, const Capacity& capacity, const JobLog& log,
                             const Survey& survey);

}  // namespace hack
