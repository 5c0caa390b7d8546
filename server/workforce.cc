#include "server/workforce.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>

#include "server/executors/cluster_executor.h"
#include "server/executors/local_executor.h"
#include "server/worker/contract.h"

namespace hack {
namespace {

std::unique_ptr<Cluster> ClusterFor(const ExecutorOptions& options) {
  if (options.name == "slurm") return MakeSlurm(options.slurm);
  if (options.kubernetes.api.empty() || options.kubernetes.pod.empty())
    throw Error(ErrorCode::kInvalid, "--executor kubernetes needs --kubernetes-api and --kubernetes-pod");
  return MakeKubernetes(options.kubernetes);
}

std::string AddressForWorkers(const ExecutorOptions& options) {
  if (!options.address.empty()) return options.address;
  const std::size_t colon = options.listen.rfind(':');
  const std::string host = options.listen.substr(0, colon);
  return host == "0.0.0.0" || host == "[::]" ? HostName() + options.listen.substr(colon) : options.listen;
}

}  // namespace

std::string HostName() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data();
}

Workforce::Workforce(const DaemonOptions& options, Capacity own, JobStore& jobs) : capacity_(std::move(own)) {
  const ExecutorOptions& wanted = options.executor;
  const std::string log_format = "--log-format=" + options.log_format;
  if (wanted.name == "local" || !options.served_files.empty()) {
    if (wanted.has_gpu || !wanted.slurm.partition.empty() || !wanted.slurm.more.empty() ||
        !wanted.kubernetes.api.empty())
      spdlog::warn(
          "the flags for a cluster have no effect without --executor slurm or kubernetes, or with --serve");
    if (options.served_files.empty()) door_.address = "unix-abstract:hackd-" + RandomToken();
    executor_ =
        std::make_unique<LocalExecutor>(capacity_, std::vector{"--daemon=" + door_.address, log_format});
    return;
  }
  const Device device{.cuda = wanted.has_gpu};
  capacity_ = {
      {device}, {wanted.cores, wanted.memory}, options.threads_per_class, TasksPerWorker(options, device)};
  // Its own, so that workers need no name in the clients' certificate, and outlive its renewal.
  const TlsIdentity identity = KeptIdentity(options.data_folder / "workers.pem", kWorkerTlsName);
  door_ = {wanted.listen, identity};
  const Fleet fleet{AddressForWorkers(wanted),
                    identity.certificate,
                    {log_format, fmt::format("--patience={}", wanted.patience_seconds)},
                    wanted.most_workers};
  executor_ = std::make_unique<ClusterExecutor>(jobs, capacity_, ClusterFor(wanted), fleet);
  spdlog::info("executor: {}; its workers call {}", wanted.name, fleet.daemon_address);
}

}  // namespace hack
