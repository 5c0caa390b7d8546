#include "server/daemon.h"

#include <malloc.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/gpu/gpu.h"
#include "core/imaging/decode.h"
#include "proto/wire/address.h"
#include "proto/wire/text.h"
#include "server/http/service.h"
#include "server/served_files.h"
#include "server/serving/busy.h"
#include "server/stages/stages.h"
#include "server/workforce.h"

namespace hack {
namespace {

// Kubernetes and Slurm send SIGKILL 30 s after SIGTERM.
constexpr std::chrono::seconds kTimeForCalls(20);
constexpr std::chrono::seconds kTimeToLeave(24);

constexpr std::chrono::seconds kTimeForJobsToGiveWay(30);

void RequireSafeAddress(const std::string& address, const AccessOptions& access) {
  if (IsLocal(address) || (!access.certificate.empty() && !access.tokens.empty())) return;
  if (!access.insecure) {
    throw Error(ErrorCode::kInvalid,
                fmt::format("other machines can reach {}, so it needs TLS and tokens; `hackd init DIR` "
                            "sets both up. On a network that you trust, --insecure does without",
                            address));
  }
  spdlog::warn("--insecure: on {}, {}", address,
               access.tokens.empty() ? "callers need no token" : "tokens and images travel unencrypted");
}

void RequireSafeAddresses(const DaemonOptions& options) {
  const AccessOptions& access = options.access;
  RequireSafeAddress(options.listen, access);
  if (!options.http_listen.empty()) RequireSafeAddress(options.http_listen, access);
  if (!options.metrics_listen.empty() && !IsLocal(options.metrics_listen) && !access.public_metrics &&
      !access.insecure) {
    throw Error(ErrorCode::kInvalid,
                fmt::format("other machines can reach {}, and metrics show the names of projects and models "
                            "to anybody; --public-metrics allows that",
                            options.metrics_listen));
  }
}

bool HasOwnWorkers(const DaemonOptions& options) {
  return options.served_files.empty() && options.executor.name == "local";
}

Capacity CapacityFor(const DaemonOptions& options) {
  Capacity capacity{ChooseDevices(options.device), UsableResources(), options.threads_per_class};
  if (options.cores > 0) capacity.resources.cores = std::min(options.cores, capacity.resources.cores);
  if (options.memory > 0) capacity.resources.memory = std::min(options.memory, capacity.resources.memory);
  if (capacity.device().cuda) {
    const gpu::Card card = gpu::Describe(capacity.device().index);
    capacity.gpu_memory = options.gpu_memory > 0 ? std::min(options.gpu_memory, card.memory) : card.memory;
    spdlog::info("GPUs: {}; the first is {}; memory on each: {} MiB", capacity.devices.size(), card.name,
                 capacity.gpu_memory >> 20);
    capacity.scores_on_gpu = !card.is_exclusive || !HasOwnWorkers(options);
    if (!capacity.scores_on_gpu)
      spdlog::info("that GPU takes one process at a time, so it is left to jobs, and scoring uses the CPU");
  }
  capacity.tasks_per_worker = TasksPerWorker(options, capacity.device());
  const bool fell_to_cpu = options.device == "auto" && !capacity.device().cuda;
  spdlog::info("hackd {} uses device {}{}", HACK_VERSION, capacity.device().Name(),
               fell_to_cpu ? ", since " + WhyNoGpu() : "");
  spdlog::info("cores: {}; memory: {} MiB", capacity.resources.cores, capacity.resources.memory >> 20);
  return capacity;
}

sigset_t BlockEndingSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void WaitForTheEnd(const sigset_t& signals, const Backend& backend, double idle_exit_seconds) {
  constexpr timespec kTick{.tv_sec = 0, .tv_nsec = 200'000'000};
  constexpr std::int64_t kTicksBetweenTrims = 100;
  for (std::int64_t tick = 1; sigtimedwait(&signals, nullptr, &kTick) < 0; ++tick) {
    // Each of malloc's arenas otherwise keeps the most that its threads have ever needed at once.
    if (tick % kTicksBetweenTrims == 0) malloc_trim(0);
    backend.gate.EndRevokedCalls();
    if (idle_exit_seconds <= 0) continue;
    if (backend.queue.Busy()) backend.activity.Touch();
    backend.activity.StopIfIdleFor(std::chrono::duration<double>(idle_exit_seconds));
    if (backend.activity.stopping()) return spdlog::info("stopping: no work for {} s", idle_exit_seconds);
  }
  spdlog::info("stopping: asked to by a signal");
}

// A handler or a disk that hangs must not keep the process past its time. The store is safe at any moment.
void Drain(const Backend& backend) {
  const auto start = std::chrono::steady_clock::now();
  std::thread([start] {
    std::this_thread::sleep_until(start + kTimeToLeave);
    spdlog::warn("leaving without waiting any longer");
    _exit(0);
  }).detach();
  backend.activity.Stop();
  backend.queue.Stop();
  backend.activity.WaitForCalls(start + kTimeForCalls);
}

std::shared_ptr<void> BorrowFromJobs(FairShare& pool, std::uint64_t bytes) {
  std::shared_ptr<void> loan = pool.Lend(bytes);
  for (const auto deadline = std::chrono::steady_clock::now() + kTimeForJobsToGiveWay; !pool.IsWithinMemory();
       std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (std::chrono::steady_clock::now() > deadline)
      throw Busy("running jobs have the memory that an image of this size needs (hackd --memory)");
  }
  return loan;
}

ServingOptions ServingOptionsFor(const DaemonOptions& options, const Capacity& capacity, FairShare& pool) {
  constexpr std::uint64_t kLeastForModels = 256 << 20;  // a backbone, and some hundred classes
  const std::uint64_t half = (capacity.resources.memory - capacity.WorkerMemory()) / 2;
  DecodingOptions decoding{
      .own_bytes = half, .most_bytes = capacity.WorkerMemory(), .cores = capacity.resources.cores};
  if (HasOwnWorkers(options)) decoding.borrow = std::bind_front(BorrowFromJobs, std::ref(pool));
  return {options.limits,
          capacity.scores_on_gpu ? capacity.device() : Device(),
          capacity.resources.cores,
          options.model_memory > 0 ? options.model_memory : std::max(half, kLeastForModels),
          decoding,
          HasOwnWorkers(options) ? capacity.ScoringGpuMemory() : capacity.gpu_memory};
}

std::vector<Reading> Readings(const Backend& backend, const std::filesystem::path& data_folder) {
  const auto jobs = [&](JobState state) {
    double total = 0;
    for (const auto& [project, count] : backend.store.jobs().Count(state))
      total += static_cast<double>(count);
    return total;
  };
  std::vector<Reading> readings{
      {"hack_calls_in_flight", "Calls being served", static_cast<double>(backend.gate.CallsInFlight())},
      {"hack_jobs_queued", "Jobs that wait", jobs(JobState::kQueued)},
      {"hack_jobs_running", "Jobs that run", jobs(JobState::kRunning)},
      {"hack_loaded_model_bytes", "Counted against --model-memory",
       static_cast<double>(backend.serving.LoadedBytes())},
      {"hack_gpu_fault", "1 once the GPU has failed in scoring",
       backend.serving.GpuFault().empty() ? 0.0 : 1.0},
      {"hack_damaged_pages", "Of hack.db, that were found changed on reading",
       static_cast<double>(backend.store.upkeep().DamagedPages())},
      {"process_resident_memory_bytes", "Of the daemon, without its workers", ResidentBytes()}};
  if (!data_folder.empty())
    readings.push_back({"hack_disk_free_bytes", "On the data folder's disk",
                        static_cast<double>(space(data_folder).available)});
  return readings;
}

// Null if the options ask for no HTTP.
std::unique_ptr<http::Service> ServeHttp(const DaemonOptions& options, const std::optional<TlsIdentity>& tls,
                                         Backend& backend) {
  if (options.http_listen.empty() && !options.app_on_demand) return nullptr;
  http::ServiceOptions wanted{.address = options.http_listen,
                              .tls = tls,
                              .hosts = options.http_hosts,
                              .public_url = options.http_url,
                              .has_tokens = !options.access.tokens.empty(),
                              .only_sessions = options.app_on_demand};
  if (!wanted.address.empty() && !IsLocal(wanted.address)) wanted.hosts.push_back(HostName());
  if (const std::string& url = options.http_url; !url.empty()) {
    const std::string authority = url.substr(url.find("//") + 2);
    wanted.hosts.push_back(authority.substr(0, authority.find(':')));
  }
  auto service = std::make_unique<http::Service>(backend, std::move(wanted));
  backend.invite = std::bind_front(&http::Service::Invite, service.get());
  return service;
}

// Files pass through in messages of some megabytes. Giving each one's memory back to the system, only to
// fault it in again, is a fifth of what a photo costs the daemon. Each arena keeps that much, and by default
// there are eight for each of the machine's cores.
void KeepMessageBuffers() {
  constexpr int kBytes = 16 << 20;
  mallopt(M_ARENA_MAX, std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 2, 8));
  mallopt(M_MMAP_THRESHOLD, kBytes);
  mallopt(M_TOP_PAD, kBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kBytes);
}

// With no tokens every caller is an admin, and a replica's models are all the operator's choice.
std::vector<std::string> AllowedEncoders(const DaemonOptions& options) {
  const bool is_trusting = options.access.tokens.empty() || !options.served_files.empty();
  return options.allowed_encoders.empty() && is_trusting ? std::vector<std::string>{"*"}
                                                         : options.allowed_encoders;
}

}  // namespace

void RunDaemon(const DaemonOptions& options) {
  const sigset_t signals = BlockEndingSignals();
  KeepMessageBuffers();
  const ConnectionLimits connections = ClaimDescriptors();
  RequireSafeAddresses(options);
  const AccessOptions& access = options.access;
  std::optional<TlsIdentity> tls;
  if (!access.certificate.empty())
    tls = LoadIdentity(access.certificate, access.key, access.client_authorities);
  TokenFile tokens(access.tokens);
  spdlog::info("TLS: {}; client certificates: {}; tokens: {}", tls ? "on" : "off",
               access.client_authorities.empty() ? "off" : "on",
               access.tokens.empty() ? "off, so every caller is an admin" : "on");
  const Capacity capacity = CapacityFor(options);
  ConfigureCompute(1);  // calls are scored side by side, each on its own thread
  ConfigureImaging();
  const bool only_scores = !options.served_files.empty();
  const std::filesystem::path folder = only_scores ? "" : options.data_folder;
  Store store = only_scores ? Store() : Store(folder);
  Workforce workforce(options, capacity, store.jobs());
  const WeightsLibrary weights({options.weights_folder, options.random_weights, AllowedEncoders(options)});
  if (options.random_weights)
    spdlog::warn("--random-weights: a backbone's results mean nothing, and nothing is kept");
  Metrics metrics;
  JobQueue queue(
      {store, workforce.cards(), workforce.capacity(), weights, AllStages(), options.checkpoint_seconds},
      workforce.executors(), options.quotas, metrics);
  Serving serving(store, weights, metrics, ServingOptionsFor(options, capacity, queue.pool()));
  Activity activity;
  // A pack starts with some project's image.
  const ImportRoots roots(options.import_roots, options.data_folder / "packs");
  Gate gate(tokens, roots, options.quotas, activity, metrics, only_scores);
  Backend backend{store,          queue,          workforce.cards(), serving, activity, gate,
                  options.limits, options.quotas, capacity,          roots,   weights};
  backend.connections = connections;
  backend.training_memory = {workforce.capacity().WorkerMemory(),
                             HasOwnWorkers(options) ? "--memory" : "--worker-memory"};

  const ServedFiles served_files(backend, options);

  std::optional<Metrics::Endpoint> endpoint;
  if (!options.metrics_listen.empty()) {
    endpoint.emplace(metrics, options.metrics_listen, [&] { return Readings(backend, folder); });
    spdlog::info("metrics on port {}, at /metrics", endpoint->port());
  }
  const std::unique_ptr<http::Service> http_service = ServeHttp(options, tls, backend);
  const Listeners listeners(backend, {{options.listen, tls}, workforce.door(), {options.health_listen}});
  const Doors& doors = listeners.doors();
  if (!doors.probes.address.empty()) spdlog::info("health on {}", doors.probes.address);
  if (!only_scores) {
    store.DescribeOwner(
        fmt::format("process {} on {}, listening on {}", getpid(), HostName(), doors.clients.address));
    queue.Start();
  }
  spdlog::info("{}; listening on {}", only_scores ? "only scoring" : "data in " + folder.string(),
               doors.clients.address);
  WaitForTheEnd(signals, backend, options.idle_exit_seconds);
  Drain(backend);
}

}  // namespace hack
