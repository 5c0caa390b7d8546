#include "server/jobs/job_log.h"

#include <spdlog/spdlog.h>

#include "proto/wire/text.h"
#include "server/telemetry/log.h"

namespace hack {

void JobLog::Write(Severity severity, const std::string& message) const {
  jobs_.Log(job_id_, severity, message);
  const LogField field("job_id", std::to_string(job_id_));
  spdlog::log(severity >= Severity::kWarning ? spdlog::level::warn : spdlog::level::info, "job {}: {}",
              job_id_, Printable(message));
}

}  // namespace hack
