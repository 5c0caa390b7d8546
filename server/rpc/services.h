#pragma once

#include <memory>

#include "server/inputs/import_roots.h"
#include "server/jobs/job_queue.h"
#include "server/rpc/gate.h"
#include "server/serving/serving.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace hack {

// What the handlers call. It outlives them.
struct Backend {
  Store& store;
  JobQueue& queue;
  TaskBoard& board;
  Serving& serving;
  Activity& activity;
  Gate& gate;
  const Limits& limits;
  const Quotas& quotas;
  const Capacity& capacity;
  const ImportRoots& roots;  // for workers; a caller has its own
};

std::unique_ptr<grpc::Service> MakeDaemonService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeDatasetService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeHealthService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeJobService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeModelService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeScoringService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeWorkerService(const Backend& backend);

}  // namespace hack
