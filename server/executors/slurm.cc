#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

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
constexpr std::array kPassingFaults{"did not end", "timed out", "Unable to contact", "emporarily",
                                    "MaxSubmitJob"};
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

// One line of squeue's.
struct ArrayTask {
  explicit ArrayTask(std::string_view line) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits('|', 4));
    if (fields.size() != 5)
      throw Error(ErrorCode::kConflict, fmt::format("cannot read this from squeue: {}", line));
    id = fields[0] + "_" + fields[1];
    state = fields[2];
    reason = absl::StripSuffix(fields[4], "|");
    if (!absl::SimpleAtoi(fields[1], &index) || !absl::SimpleAtoi(fields[3], &status)) index = -1;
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

  void Submit(const Batch& batch) override {
    std::string script = "exec " + options_.command;
    for (const std::string& argument : batch.arguments) script += " " + Quoted(argument);
    // Of two options for one thing the later counts, so the user's overrule these, and not the ones after.
    std::vector<std::string> command{"sbatch", "--chdir=/", "--output=/dev/null",
                                     fmt::format("--cpus-per-task={}", batch.cores),
                                     fmt::format("--mem={}M", batch.memory >> 20)};
    if (!options_.partition.empty()) command.push_back("--partition=" + options_.partition);
    if (batch.has_gpu) command.push_back("--gres=" + options_.gres);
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
      const std::string_view words = error.what();
      if (std::ranges::any_of(kPassingFaults,
                              [&](const char* fault) { return words.find(fault) != std::string_view::npos; }))
        throw ClusterBusy(error.what());
      throw;
    }
  }

  BatchState Poll(const std::string& name) override {
    const std::string listing =
        OutputOf({"squeue", "--noheader", "--all", "--me", "--array", "--states=all", "--name=" + name,
                  "--Format=ArrayJobID:|,ArrayTaskID:|,State:|,exit_code:|,Reason:|"},
                 Environment());
    BatchState state{.is_over = true};
    for (const std::string_view line : absl::StrSplit(listing, '\n', absl::SkipEmpty())) {
      const ArrayTask task(line);
      if (task.state == "COMPLETED" || task.state == "CANCELLED") continue;
      if (std::ranges::count(kDeadStates, task.state) > 0) {
        if (task.index >= 0) state.deaths.push_back({task.index, task.id, task.Cause()});
        continue;
      }
      state.is_over = false;
      if (task.state == "RUNNING") {
        ++state.running;
      } else if (task.state != "COMPLETING" && state.waiting.empty()) {
        state.waiting = fmt::format("Slurm job {} is {}{}", task.id, task.state,
                                    task.reason == "None" ? "" : " (" + task.reason + ")");
      }
    }
    return state;
  }

  void Retry(const Death& death) override { OutputOf({"scontrol", "requeue", death.id}, Environment()); }

  void Remove(const std::string& name) override { OutputOf({"scancel", "--name=" + name}, Environment()); }

 private:
  SlurmOptions options_;
};

}  // namespace

std::unique_ptr<Cluster> MakeSlurm(const SlurmOptions& options) { return std::make_unique<Slurm>(options); }

}  // namespace hack
