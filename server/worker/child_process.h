#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace hack {

// This link is the running build even after an upgrade has replaced its file.
inline constexpr const char* kOwnProgram = "/proc/self/exe";

// This process's environment, as NAME=VALUE, without the secret that only downloads need.
std::vector<std::string> OwnEnvironment();

// Destroying it kills it.
class ChildProcess {
 public:
  // `program` is looked for on PATH. `streams` are descriptors for its standard input, output and errors,
  // which are otherwise this process's.
  ChildProcess(const std::string& program, std::vector<std::string> arguments,
               std::vector<std::string> environment, const std::vector<int>& streams = {});
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  void AskToLeave() const;

  // Nothing while it runs. Then, once, its status as waitpid() gives it.
  std::optional<int> Poll();

 private:
  pid_t pid_ = 0;
};

// How a program ended, and what it printed.
struct Ending {
  std::optional<int> status;  // as waitpid() gives it; none if it had to be killed
  std::string output;
  std::string errors;
};

// Kills it after `patience`, or when `stop` is requested.
Ending RunToEnd(const std::string& program, const std::vector<std::string>& arguments,
                std::vector<std::string> environment, std::chrono::seconds patience,
                const std::stop_token& stop = {});

// Returns what the command prints. Throws Error, with its complaint, if it fails or takes over a minute.
std::string OutputOf(const std::vector<std::string>& command, std::vector<std::string> environment);

// Why a worker with this status from waitpid() ended.
std::string CauseOfDeath(int status);
std::string CauseOfSilence(double seconds);

}  // namespace hack
