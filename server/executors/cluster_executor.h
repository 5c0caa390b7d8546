#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "server/executors/cluster.h"
#include "server/executors/share_board.h"
#include "server/jobs/capacity.h"
#include "server/jobs/executor.h"

namespace hack {

struct Fleet {
  std::string daemon_address;  // as workers reach it
  std::string certificate;
  std::vector<std::string> worker_flags;
  int most_workers = 1;
  std::chrono::milliseconds first_poll{500};  // later ones are further apart
};

// Splits tasks into shares of about equal weight, heaviest first. Each run of `side_by_side` shares is one
// worker's.
Shares ShareOut(const std::vector<Task>& tasks, int workers, int side_by_side);

// Runs each stage as a batch in a cluster. The store knows of a batch before the cluster does, so the next
// daemon finds it. When the daemon drains, its workers go on.
class ClusterExecutor final : public Executor {
 public:
  // `capacity` is one worker's.
  ClusterExecutor(JobStore& jobs, const Capacity& capacity, std::unique_ptr<Cluster> cluster, Fleet fleet)
      : jobs_(jobs), capacity_(capacity), cluster_(std::move(cluster)), fleet_(std::move(fleet)) {}

  void Run(Workload workload, const JobLog& log, const std::stop_token& stop) override;
  void Tidy() override;
  TaskBoard& board() override { return board_; }

 private:
  std::optional<BatchRecord> Adopt(const Workload& workload, const JobLog& log);
  // Returns nothing, after a pause, if the cluster is busy.
  std::optional<BatchRecord> Submit(const Workload& workload, const JobLog& log, const std::stop_token& stop);
  // Returns when the stage is done or the batch is over.
  void Follow(const Workload& workload, const BatchRecord& batch, const JobLog& log,
              const std::stop_token& stop);
  BatchState Look(const Workload& workload, const BatchRecord& batch, const JobLog& log);
  void Remove(const std::string& name);

  ShareBoard board_;
  JobStore& jobs_;
  const Capacity& capacity_;
  std::unique_ptr<Cluster> cluster_;
  Fleet fleet_;
};

}  // namespace hack
