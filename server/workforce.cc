#include "server/workforce.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>

#include "server/executors/cluster_executor.h"
#include "server/executors/local_executor.h"
#include "server/worker/contract.h"

namespace hack {
namespace {

// A worker that gives way in a cluster loses its place in the cluster's own queue.
constexpr double kLocalTurnSeconds = 30;
constexpr double kClusterTurnSeconds = 600;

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
  cards_.Limit(MostGpuUse(options));
  if (wanted.name == "local" || !options.served_files.empty()) {
    if (wanted.has_gpu || !wanted.slurm.partition.empty() || !wanted.slurm.more.empty() ||
        !wanted.kubernetes.api.empty())
      spdlog::warn(
          "the flags for a cluster have no effect without --executor slurm or kubernetes, or with --serve");
    if (options.served_files.empty()) door_.address = "unix-abstract:hackd-" + RandomToken();
    const Workplace workplace{
        capacity_, cards_, {"--daemon=" + door_.address, log_format}, wanted.silence_seconds};
    executors_ = {.pool = capacity_.Pool(),
                  .least = capacity_.PortionOf({1}, 1, Workload().bytes),
                  .turn_seconds = wanted.turn_seconds.value_or(kLocalTurnSeconds),
                  .make = [workplace](FairShare::Claim& claim) {
                    return std::make_unique<LocalExecutor>(workplace, claim);
                  }};
    return;
  }
  const Device device{.cuda = wanted.has_gpu};
  capacity_ = {
      {device}, {wanted.cores, wanted.memory}, options.threads_per_class, TasksPerWorker(options, device)};
  // Its own, so that workers need no name in the clients' certificate, and outlive its renewal.
  const TlsIdentity identity = KeptIdentity(options.data_folder / "workers.pem", kWorkerTlsName);
  door_ = {wanted.listen, identity};
  cards_.LoseAllCardsTogether();
  cluster_ = ClusterFor(wanted);
  const Fleet fleet{*cluster_,
                    jobs,
                    capacity_,
                    AddressForWorkers(wanted),
                    identity.certificate,
                    {log_format, fmt::format("--patience={}", wanted.patience_seconds)},
                    wanted.most_workers,
                    wanted.silence_seconds};
  executors_ = {
      .pool = {.cores = wanted.most_workers},
      .least = {.cores = 1},
      .turn_seconds = wanted.turn_seconds.value_or(kClusterTurnSeconds),
      .make = [fleet](FairShare::Claim& claim) { return std::make_unique<ClusterExecutor>(fleet, claim); },
      .tidy = [fleet] { TidyBatches(fleet); }};
  spdlog::info("executor: {}; its workers call {}", wanted.name, fleet.daemon_address);
}

}  // namespace hack
