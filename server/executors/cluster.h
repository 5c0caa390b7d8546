#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/errors/error.h"

namespace hack {

// Numbered workers for one stage: a Slurm array, or a Kubernetes Indexed Job.
struct Batch {
  std::string name;  // unique, and a DNS label
  int count = 0;
  std::vector<std::string> arguments;  // of hackd; the cluster adds --index
  std::string token;
  std::string certificate;
  // For each worker.
  int cores = 1;
  std::uint64_t memory = 0;
  bool has_gpu = false;
  bool may_have_gpu = false;  // if the cluster takes no worker without one
};

// A worker that has failed, and that the cluster runs again only when asked.
struct Death {
  int index = 0;
  std::string id;  // the cluster's
  std::string cause;
};

struct BatchState {
  bool is_over = false;   // no worker runs or waits. So is a batch that the cluster does not know
  std::string ending;     // how it came to be over, if the cluster can tell, to follow a comma
  std::set<int> running;  // by index, as far as the cluster knows
  std::set<int> ended;    // and will not run again
  std::string waiting;    // why some worker does not run yet, in the cluster's words
  std::vector<Death> deaths;
  std::string failure;  // why the cluster has given the batch up
};

// The cluster cannot be reached, or asks for patience.
class ClusterBusy : public Error {
 public:
  explicit ClusterBusy(const std::string& message, bool may_take_fewer = false)
      : Error(ErrorCode::kConflict, message), may_take_fewer_(may_take_fewer) {}

  // Whether a batch of fewer workers is worth trying at once.
  bool may_take_fewer() const { return may_take_fewer_; }

 private:
  bool may_take_fewer_;
};

// A scheduler that places, pre-empts and retries workers. Each call throws, in its words, if it refuses or
// cannot be reached. Thread-safe.
class Cluster {
 public:
  virtual ~Cluster() = default;

  virtual std::string Title() const = 0;  // what it calls a batch
  virtual void Submit(const Batch& batch) = 0;
  virtual BatchState Poll(const std::string& name) = 0;
  virtual void Retry(const Death& /*death*/) {}
  // Ends one worker that does not answer, so that what it holds is free again.
  virtual void End(const std::string& name, int index) = 0;
  // Ends its workers. A batch that it does not know is no error.
  virtual void Remove(const std::string& name) = 0;
};

struct SlurmOptions {
  std::string partition;
  std::string cpu_partition;      // for workers that need no GPU; empty for the same
  std::string gres = "gpu:1";     // for a worker that needs a GPU
  std::vector<std::string> more;  // for sbatch
  std::string command;            // shell words that run hackd on a node; empty for this program's path
};

struct KubernetesOptions {
  std::string api;                     // a URL
  std::string gpu = "nvidia.com/gpu";  // the name of the resource
  std::filesystem::path account =
      "/var/run/secrets/kubernetes.io/serviceaccount";  // token, ca.crt, namespace
  std::filesystem::path pod;  // a pod template in JSON, whose first container's entry point is hackd
};

// These throw Error if the cluster's programs or files are not there.
std::unique_ptr<Cluster> MakeSlurm(const SlurmOptions& options);
std::unique_ptr<Cluster> MakeKubernetes(const KubernetesOptions& options);

}  // namespace hack
