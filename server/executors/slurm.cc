#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <span>

#include "core/errors/error.h"
#include "server/executors/cluster.h"
#include "server/worker/child_process.h"
#include "server/worker/contract.h"

namespace hack {
namespace {

// A task that was cancelled is not among them: Slurm cannot requeue one that never started.
constexpr std::array<std::string_view, 7> kDeadStates{"FAILED",    "TIMEOUT",   "OUT_OF_MEMORY", "NODE_FAIL",
                                                      "BOOT_FAIL", "PREEMPTED", "DEADLINE"};
// sbatch has one exit status for these and for a request that can never be met.
constexpr std::array kPassingFaults{"did not end", "timed out", "Unable to contact", "emporarily"};
// The limits on the submitted jobs of a user, an account or a group, against which each task counts.
constexpr std::array kSubmitLimits{"SubmitJob"};
constexpr std::array kArrayLimits{"Invalid job array specification"};
constexpr int kNoSuchCommand = 127;
constexpr int kCannotLaunch = 53;  // the signal that Slurm reports for it

std::string Quoted(const std::string& word) {
  return "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

// Without what describes the daemon's own allocation, or would narrow a listing or a cancellation.
std::vector<std::string> Environment() {
  std::vector<std::string> environment = OwnEnvironment();
  std::erase_if(environment, [](const std::string& variable) {
    return (variable.starts_with("SLURM_") && !variable.starts_with("SLURM_CONF")) ||
           variable.starts_with("SBATCH_WAIT=") || variable.starts_with("SBATCH_CLUSTERS=") ||
           variable.starts_with("SQUEUE_") || variable.starts_with("SCANCEL_") ||
           variable.starts_with("CUDA_VISIBLE_DEVICES=") || variable.starts_with("HACK_");
  });
  return environment;
}

bool Mentions(std::string_view text, std::span<const char* const> words) {
  return std::ranges::any_of(words,
                             [&](const char* word) { return text.find(word) != std::string_view::npos; });
}

// Until 23.02 squeue printed what waitpid() gives, and since then it prints STATUS:SIGNAL.
int WaitStatusIn(const std::string& field) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(field, ':');
  int status = 0;
  int signal = 0;
  if (!absl::SimpleAtoi(parts.first, &status)) return 0;
  return absl::SimpleAtoi(parts.second, &signal) ? W_EXITCODE(status, signal) : status;
}

// One line of squeue's.
struct ArrayTask {
  explicit ArrayTask(std::string_view line) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits('|', 4));
    if (fields.size() != 5)
      throw Error(ErrorCode::kConflict, fmt::format("cannot read this from squeue: {}", line));
    id = fields[0] + "_" + fields[1];
    state = fields[2];
    reason = absl::StripSuffix(fields[4], "|");
    status = WaitStatusIn(fields[3]);
    if (!absl::SimpleAtoi(fields[1], &index)) index = -1;
  }

  std::string Cause() const {
    std::string cause = fmt::format("Slurm job {} is {}", id, state);
    if (state == "OUT_OF_MEMORY") return cause + "; raise hackd --worker-memory";
    if (state != "FAILED") return cause;
    if (status == 0) return cause + ": " + reason;
    if (status == W_EXITCODE(kNoSuchCommand, 0))
      return cause + ": its node has no hackd at that path; see hackd --slurm-command";
    if (WIFSIGNALED(status) && WTERMSIG(status) == kCannotLaunch)
      return cause + ": it could not be launched; can its node write the file of --output?";
    if (WIFEXITED(status) && WEXITSTATUS(status) < kWorkerLostDaemon)
      return cause + ": " + CauseOfDeath(status) + "; --slurm-option=--output=FILE keeps the workers' logs";
    return cause + ": " + CauseOfDeath(status);
  }

  std::string id;
  int index = 0;
  std::string state;
  int status = 0;
  std::string reason;
};

class Slurm final : public Cluster {
 public:
  explicit Slurm(SlurmOptions options) : options_(std::move(options)) {
    // The wheel's launcher must choose a program again on each node, which may have a GPU where we have none.
    const char* const launcher = std::getenv("HACK_LAUNCHER");
    if (options_.command.empty())
      options_.command =
          Quoted(launcher != nullptr ? launcher : std::filesystem::read_symlink("/proc/self/exe"));
    OutputOf({"sbatch", "--version"}, Environment());
  }

  std::string Title() const override { return "Slurm array"; }

  // Sites refuse a job without a GPU in words of their own, so any such refusal is met by asking for one.
  void Submit(const Batch& batch) override {
    const bool may_add_gpu = batch.may_have_gpu && !batch.has_gpu;
    if (may_add_gpu && demands_gpu_) return Sbatch(batch, /*with_gpu=*/true);
    try {
      return Sbatch(batch, batch.has_gpu);
    } catch (const ClusterBusy&) {
      throw;
    } catch (const Error&) {
      if (!may_add_gpu) throw;
    }
    Sbatch(batch, /*with_gpu=*/true);
    demands_gpu_ = true;
  }

  BatchState Poll(const std::string& name) override {
    BatchState state{.is_over = true};
    for (const ArrayTask& task : TasksOf(name)) {
      if (task.state == "COMPLETED" || task.state == "CANCELLED") {
        state.ended.insert(task.index);
      } else if (std::ranges::count(kDeadStates, task.state) > 0) {
        if (task.index >= 0) state.deaths.push_back({task.index, task.id, task.Cause()});
      } else if (task.reason.starts_with("QOSMinGRES") && !AsksForGpu(name)) {
        demands_gpu_ = true;
        // Without DenyOnLimit, Slurm takes such a job and never starts it.
        return {.is_over = true, .ending = "since its partition starts no job without a GPU"};
      } else {
        state.is_over = false;
        if (task.state == "RUNNING" || task.state == "STOPPED") {
          state.running.insert(task.index);
        } else if (task.state != "COMPLETING" && state.waiting.empty()) {
          state.waiting = fmt::format("Slurm job {} is {}{}", task.id, task.state,
                                      task.reason == "None" ? "" : " (" + task.reason + ")");
        }
      }
    }
    return state;
  }

  void Retry(const Death& death) override { OutputOf({"scontrol", "requeue", death.id}, Environment()); }

  void End(const std::string& name, int index) override {
    for (const ArrayTask& task : TasksOf(name)) {
      if (task.index == index) OutputOf({"scancel", task.id}, Environment());
    }
  }

  void Remove(const std::string& name) override {
    OutputOf({"scancel", "--name=" + name}, Environment());
    const std::scoped_lock lock(mutex_);
    with_gpu_.erase(name);
  }

 private:
  static std::vector<ArrayTask> TasksOf(const std::string& name) {
    const std::string listing =
        OutputOf({"squeue", "--noheader", "--all", "--me", "--array", "--states=all", "--name=" + name,
                  "--Format=ArrayJobID:|,ArrayTaskID:|,State:|,exit_code:|,Reason:|"},
                 Environment());
    std::vector<ArrayTask> tasks;
    for (const std::string_view line : absl::StrSplit(listing, '\n', absl::SkipEmpty()))
      tasks.emplace_back(line);
    return tasks;
  }

  // Whether the operator asks for something in a way that sbatch refuses beside ours.
  bool IsAskedOtherwise(std::initializer_list<const char*> options,
                        std::initializer_list<const char*> variables) const {
    const auto is_given = [this](const char* option) {
      return std::ranges::any_of(options_.more,
                                 [&](const std::string& given) { return given.starts_with(option); });
    };
    return std::ranges::any_of(options, is_given) ||
           std::ranges::any_of(variables, [](const char* name) { return std::getenv(name) != nullptr; });
  }

  bool AsksForGpu(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    return with_gpu_.contains(name);
  }

  void Sbatch(const Batch& batch, bool with_gpu) {
    if (const std::scoped_lock lock(mutex_); with_gpu) with_gpu_.insert(batch.name);
    std::string script = "exec " + options_.command;
    for (const std::string& argument : batch.arguments) script += " " + Quoted(argument);
    // Of two options for one thing the later counts, so the user's overrule these, and not the ones after.
    std::vector<std::string> command{"sbatch", "--chdir=/", "--output=/dev/null"};
    if (!IsAskedOtherwise({"--cpus-per-gpu"}, {"SBATCH_CPUS_PER_GPU"}))
      command.push_back(fmt::format("--cpus-per-task={}", batch.cores));
    if (!IsAskedOtherwise({"--mem-per-"}, {"SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"}))
      command.push_back(fmt::format("--mem={}M", batch.memory >> 20));
    const std::string& partition =
        with_gpu || options_.cpu_partition.empty() ? options_.partition : options_.cpu_partition;
    if (!partition.empty()) command.push_back("--partition=" + partition);
    if (with_gpu && !IsAskedOtherwise({"--gpus", "-G"}, {"SBATCH_GPUS", "SBATCH_GPUS_PER_NODE"}))
      command.push_back("--gres=" + options_.gres);
    command.insert(command.end(), options_.more.begin(), options_.more.end());
    command.insert(command.end(), {"--job-name=" + batch.name, fmt::format("--array=0-{}", batch.count - 1),
                                   "--ntasks=1", "--requeue", "--export=ALL", "--open-mode=append",
                                   "--wrap=" + script + " --index=$SLURM_ARRAY_TASK_ID"});
    std::vector<std::string> environment = Environment();
    environment.push_back(fmt::format("{}={}", kWorkerTokenVariable, batch.token));
    environment.push_back(fmt::format("{}={}", kWorkerCertificateVariable, batch.certificate));
    try {
      OutputOf(command, environment);
    } catch (const Error& error) {
      if (Mentions(error.what(), kSubmitLimits) || (batch.count > 1 && Mentions(error.what(), kArrayLimits)))
        throw ClusterBusy(error.what(), /*may_take_fewer=*/true);
      if (Mentions(error.what(), kPassingFaults)) throw ClusterBusy(error.what());
      throw;
    }
  }

  SlurmOptions options_;
  std::atomic<bool> demands_gpu_ = false;
  std::mutex mutex_;                // guards the one below
  std::set<std::string> with_gpu_;  // the batches that are known to ask for one
};

}  // namespace

std::unique_ptr<Cluster> MakeSlurm(const SlurmOptions& options) { return std::make_unique<Slurm>(options); }

}  // namespace hack
