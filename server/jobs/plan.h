#pragma once

#include <stop_token>

#include "server/jobs/job_log.h"
#include "server/store/store.h"

namespace hack {

// Between the features and the fit: lists the files that cannot be used, finds near copies, and gives each
// class its bank and its rivals. Throws Error if there is nothing to train, or if a strict job would skip a
// file.
void PlanClasses(Store& store, const Draft& draft, const JobLog& log, const std::stop_token& stop);

}  // namespace hack
