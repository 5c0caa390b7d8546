#pragma once

#include <optional>
#include <span>

#include "core/imaging/sensor.h"
#include "server/jobs/job_log.h"
#include "server/store/records.h"

namespace hack {

// What a worker saw of one sampled file.
struct Glimpse {
  std::int64_t file_id = 0;
  bool is_grey = false;
  int bands = 0;
  bool is_deep = false;  // it has more than 8 bits a sample
  bool has_more_pages = false;
  bool alpha_may_be_band = false;
  std::optional<SensorExtent> extent;
  PictureSize size;  // as it is stored
};

// From the sampled files whose headers leave a choice, of a data set of `image_count`. The log says what it
// chose.
Rendering ChooseRendering(const JobOptions& options, std::span<const Glimpse> sample,
                          std::int64_t image_count, const JobLog& log);

}  // namespace hack
