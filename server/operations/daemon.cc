#include <spdlog/spdlog.h>

#include "proto/wire/text.h"
#include "server/operations/operations.h"
#include "server/operations/responses.h"

namespace hack::operations {
namespace {

v1::Limits LimitsMessage(const Limits& limits) {
  v1::Limits message;
  message.set_max_file_bytes(limits.file_bytes);
  message.set_max_pixels(limits.pixels);
  message.set_max_images(limits.images);
  message.set_max_classes(limits.classes);
  message.set_max_path_bytes(limits.path_bytes);
  message.set_max_name_bytes(limits.name_bytes);
  message.set_max_embedding_width(limits.embedding_width);
  return message;
}

v1::Caller CallerMessage(const Caller& caller) {
  v1::Caller message;
  message.set_name(caller.name);
  message.set_role(NameOf(caller.role));
  message.mutable_projects()->Assign(caller.projects.begin(), caller.projects.end());
  return message;
}

std::int64_t CountJobs(JobStore& jobs, const Caller& caller, JobState state) {
  std::int64_t total = 0;
  for (const auto& [project, count] : jobs.Count(state)) total += caller.Has(project) ? count : 0;
  return total;
}

}  // namespace

Reply GetStatus(const Backend& backend, const Origin& origin, const v1::GetStatusRequest& request,
                v1::GetStatusResponse& response) {
  return backend.gate.Serve(origin, request, Role::kScore, [&](Call& call) {
    response.set_version(HACK_VERSION);
    *response.mutable_start_time() = TimestampOf(backend.start_time);
    response.set_device(backend.capacity.device().Name());
    response.set_gpu_fault(ToWire(backend.serving.GpuFault()));
    response.set_damaged_pages(backend.store.upkeep().DamagedPages());
    response.set_cores(backend.capacity.resources.cores);
    response.set_memory_bytes(static_cast<std::int64_t>(backend.capacity.resources.memory));
    response.set_queued_jobs(CountJobs(backend.store.jobs(), call.caller(), JobState::kQueued));
    response.set_running_jobs(CountJobs(backend.store.jobs(), call.caller(), JobState::kRunning));
    *response.mutable_limits() = LimitsMessage(backend.limits);
    if (!call.caller().name.empty()) *response.mutable_caller() = CallerMessage(call.caller());
  });
}

Reply Backup(const Backend& backend, const Origin& origin, const v1::BackupRequest& request,
             const ResponseStream<v1::BackupResponse>& responses) {
  return backend.gate.Serve(origin, request, Role::kAdmin, [&](Call& call) {
    backend.RequireTrueWeights();
    const auto send = [&](const std::string& path, std::string_view part) {
      call.Check();
      v1::BackupResponse response;
      response.set_path(path);
      response.set_part(part);
      Send(responses, response);
    };
    backend.store.upkeep().Backup(send, request.with_sums());
    spdlog::info("sent a backup");
  });
}

}  // namespace hack::operations
