#pragma once

#include <string>

#include "server/store/job_store.h"

namespace hack {

// Writes to one job's stored log and to the daemon's.
class JobLog {
 public:
  JobLog(JobStore& jobs, std::int64_t job_id) : jobs_(jobs), job_id_(job_id) {}

  void Write(Severity severity, const std::string& message) const;

 private:
  JobStore& jobs_;
  std::int64_t job_id_;
};

}  // namespace hack
