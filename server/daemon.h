#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/device/device.h"
#include "server/executors/cluster.h"
#include "server/inputs/limits.h"
#include "server/jobs/card_records.h"
#include "server/jobs/quotas.h"

namespace hack {

// Empty paths stand for "none".
struct AccessOptions {
  std::filesystem::path certificate;
  std::filesystem::path key;
  std::filesystem::path client_authorities;
  std::filesystem::path tokens;
  bool insecure = false;
  bool public_metrics = false;
};

struct ExecutorOptions {
  std::string name = "local";
  double silence_seconds = 90;
  std::optional<double> turn_seconds;
  // The rest is for a cluster.
  std::string listen = "0.0.0.0:50052";
  std::string address;  // as workers reach that; empty to work it out
  int most_workers = 16;
  int cores = 1;
  std::uint64_t memory = std::uint64_t{4} << 30;
  bool has_gpu = false;
  double patience_seconds = 300;
  SlurmOptions slurm;
  KubernetesOptions kubernetes;
};

// Zero stands for "whatever the process is allowed", "automatic" and "never".
struct DaemonOptions {
  std::filesystem::path data_folder;
  std::filesystem::path weights_folder;       // empty to download them into the usual cache
  std::vector<std::string> allowed_encoders;  // patterns such as hf:facebook/*
  bool random_weights = false;                // and then a data folder that does not last
  std::vector<std::filesystem::path> import_roots;
  std::string listen = "127.0.0.1:50051";
  std::string http_listen;
  std::vector<std::string> http_hosts;  // that HTTP answers to, beside the daemon's own names
  std::string http_url;                 // at which browsers reach it through a proxy
  bool app_on_demand = false;           // HTTP takes only sessions; the first OpenApp starts it if need be
  std::string metrics_listen;
  std::string health_listen;
  std::vector<std::filesystem::path> served_files;  // with any, it has no data folder and only scores
  std::string served_project = "default";
  std::vector<std::string> served_aliases;  // that name each served model
  std::string log_format = "text";
  std::string log_level = "info";
  std::string device = "auto";
  int cores = 0;
  std::uint64_t memory = 0;
  int threads_per_class = 0;
  int tasks_per_worker = 0;
  std::uint64_t gpu_memory = 0;
  bool no_gpu_kernels = false;
  bool no_gpu_graphs = false;
  std::uint64_t model_memory = 0;
  double checkpoint_seconds = 60;
  double idle_exit_seconds = 0;
  Limits limits;
  Quotas quotas;
  AccessOptions access;
  ExecutorOptions executor;
};

inline constexpr int kTasksOnAGpu = 10;

inline int TasksPerWorker(const DaemonOptions& options, const Device& device) {
  if (options.tasks_per_worker > 0) return options.tasks_per_worker;
  return device.cuda ? kTasksOnAGpu : 1;
}

inline GpuUse MostGpuUse(const DaemonOptions& options) {
  if (options.no_gpu_kernels) return GpuUse::kPlain;
  return options.no_gpu_graphs ? GpuUse::kKernels : GpuUse::kGraphs;
}

// Serves until SIGINT or SIGTERM, or until it has been idle for long enough, and then drains. It must be
// called before any thread starts, since it blocks those signals in all of them.
void RunDaemon(const DaemonOptions& options);

}  // namespace hack
