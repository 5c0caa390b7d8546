#include "server/jobs/worker_process.h"

#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>
#include <vector>

namespace hack {

WorkerProcess::WorkerProcess(const std::vector<std::string>& flags, const Seat& seat,
                             std::vector<std::string> tokens)
    : tokens_(std::move(tokens)) {
  const std::string device = "--device=" + seat.device.Name();
  const std::string memory = fmt::format("--gpu-memory={}", seat.gpu_memory);
  std::vector<const char*> arguments{"hackd", "worker", device.c_str(), memory.c_str()};
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  arguments.push_back(nullptr);
  const std::string credential = fmt::format("HACK_WORKER_TOKEN={}", fmt::join(tokens_, " "));
  std::vector<const char*> environment{credential.c_str()};
  for (char* const* variable = environ; *variable != nullptr; ++variable) environment.push_back(*variable);
  environment.push_back(nullptr);

  // In a group of its own, Ctrl-C at the daemon's terminal does not reach it ahead of the daemon.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  // This link is the running build even after an upgrade has replaced its file.
  const int error = posix_spawn(&pid_, "/proc/self/exe", nullptr, &attributes,
                                const_cast<char**>(arguments.data()), const_cast<char**>(environment.data()));
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a worker");
}

WorkerProcess::~WorkerProcess() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void WorkerProcess::AskToLeave() const {
  if (pid_ != 0) kill(pid_, SIGTERM);
}

std::optional<std::string> WorkerProcess::Poll() {
  int status = 0;
  if (pid_ == 0 || waitpid(pid_, &status, WNOHANG) == 0) return std::nullopt;
  pid_ = 0;
  if (WIFEXITED(status))
    return WEXITSTATUS(status) == 0 ? "" : fmt::format("exit status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL) return "killed, perhaps for lack of memory";
  return strsignal(WTERMSIG(status));
}

}  // namespace hack
