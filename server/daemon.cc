#include "server/daemon.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "core/gpu/gpu.h"
#include "core/imaging/decode.h"
#include "proto/wire/digest.h"
#include "server/rpc/listeners.h"

namespace hack {
namespace {

Capacity CapacityFor(const DaemonOptions& options) {
  Capacity capacity{ChooseDevices(options.device), FindAllowance(), options.threads_per_class};
  if (options.cores > 0) capacity.allowance.cores = std::min(options.cores, capacity.allowance.cores);
  if (options.memory > 0) capacity.allowance.memory = std::min(options.memory, capacity.allowance.memory);
  if (capacity.device().cuda) {
    const std::uint64_t whole = gpu::TotalMemory(capacity.device().index);
    capacity.gpu_memory = options.gpu_memory > 0 ? std::min(options.gpu_memory, whole) : whole;
    gpu::LimitMemory(capacity.device().index, capacity.ScoringGpuMemory());
    spdlog::info("GPUs: {}; memory on each: {} MiB", capacity.devices.size(), capacity.gpu_memory >> 20);
  }
  capacity.tasks_per_worker = TasksPerWorker(options, capacity.device());
  const bool fell_to_cpu = options.device == "auto" && !capacity.device().cuda;
  spdlog::info("hackd {} uses device {}{}", HACK_VERSION, capacity.device().Name(),
               fell_to_cpu ? ", since " + WhyNoGpu() : "");
  spdlog::info("cores: {}; memory: {} MiB", capacity.allowance.cores, capacity.allowance.memory >> 20);
  return capacity;
}

std::string Owner(const std::string& address) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("process {} on {}, listening on {}", getpid(), host.data(), address);
}

void WaitForTheEnd(const sigset_t& signals, const Backend& backend, double idle_exit_seconds) {
  constexpr timespec kTick{.tv_sec = 0, .tv_nsec = 200'000'000};
  while (sigtimedwait(&signals, nullptr, &kTick) < 0) {
    if (idle_exit_seconds <= 0) continue;
    if (backend.queue.Busy()) backend.activity.Touch();
    backend.activity.StopIfIdleFor(std::chrono::duration<double>(idle_exit_seconds));
    if (backend.activity.stopping()) return spdlog::info("stopping: no work for {} s", idle_exit_seconds);
  }
  spdlog::info("stopping: asked to by a signal");
}

}  // namespace

void RunDaemon(const DaemonOptions& options) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const Capacity capacity = CapacityFor(options);
  ConfigureCompute(1);  // calls are scored side by side, each on its own thread
  ConfigureImaging();
  Store store(options.data_folder);
  TaskBoard board;
  const std::string worker_address = "unix-abstract:hackd-" + RandomToken();
  LocalExecutor executor(board, capacity, worker_address);
  const WeightsLibrary weights(options.weights_folder);
  JobQueue queue({store, executor, capacity, weights});
  Serving serving(store, weights,
                  {options.limits, capacity.device(), capacity.allowance.cores,
                   capacity.allowance.memory - capacity.WorkerMemory()});
  Activity activity;
  const ImportRoots roots(options.import_roots);
  const Backend backend{store, queue, board, serving, activity, options.limits, capacity, roots};

  const Listeners listeners(backend, options.listen, worker_address);
  store.DescribeOwner(Owner(listeners.address()));
  queue.Start();
  spdlog::info("data in {}; listening on {}", options.data_folder.string(), listeners.address());
  WaitForTheEnd(signals, backend, options.idle_exit_seconds);
  queue.Stop();
}

}  // namespace hack
