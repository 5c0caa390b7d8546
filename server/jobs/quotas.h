#pragma once

#include <cstdint>

#include "server/store/expiry.h"

namespace hack {

// What keeps one project from taking all.
struct Quotas {
  // Past any of these, a call is refused as exhausted.
  std::int64_t calls = 512;  // in flight
  std::int64_t project_calls = 128;
  std::int64_t queued_jobs = 1000;
  std::int64_t project_queued_jobs = 100;
  std::int64_t project_bytes = INT64_MAX;

  double job_seconds = 0;  // that one job may run for; 0 for no limit
  Retention retention;
};

}  // namespace hack
