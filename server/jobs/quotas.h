#pragma once

#include <cstdint>

namespace hack {

// What keeps one project from taking all. Past any of these, a call is refused as exhausted.
struct Quotas {
  std::int64_t calls = 512;  // in flight
  std::int64_t project_calls = 128;
  std::int64_t queued_jobs = 1000;
  std::int64_t project_queued_jobs = 100;
  std::int64_t project_bytes = INT64_MAX;
};

}  // namespace hack
