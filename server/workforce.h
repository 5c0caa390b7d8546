#pragma once

#include <memory>

#include "server/daemon.h"
#include "server/jobs/capacity.h"
#include "server/jobs/executor.h"
#include "server/rpc/listeners.h"

namespace hack {

std::string HostName();

// The kind of executor that the options ask for, and what goes with it.
class Workforce {
 public:
  // `own` is this machine's capacity. Throws Error if the cluster cannot be used as the options say.
  Workforce(const DaemonOptions& options, Capacity own, JobStore& jobs);
  Workforce(const Workforce&) = delete;
  Workforce& operator=(const Workforce&) = delete;

  const Executors& executors() const { return executors_; }
  CardRecords& cards() { return cards_; }
  const Capacity& capacity() const { return capacity_; }  // what a stage is planned for
  const Door& door() const { return door_; }

 private:
  Capacity capacity_;
  Door door_;
  CardRecords cards_;
  std::unique_ptr<Cluster> cluster_;
  Executors executors_;
};

}  // namespace hack
