#include "server/worker/child_process.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "core/errors/error.h"
#include "server/worker/contract.h"

namespace hack {
namespace {

constexpr std::chrono::seconds kTimeToDie(5);

std::vector<char*> Pointers(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1, nullptr);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

// Unlike a pipe it never fills up, so it can be read once the writer has gone.
class MemoryFile {
 public:
  MemoryFile() : number_(memfd_create("output", MFD_CLOEXEC)) {
    if (number_ < 0) throw std::system_error(errno, std::generic_category(), "cannot run a command");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(number_); }

  int number() const { return number_; }
  std::string Text() const {
    std::string text(lseek(number_, 0, SEEK_END), '\0');
    text.resize(std::max<ssize_t>(0, pread(number_, text.data(), text.size(), 0)));
    return std::string(absl::StripAsciiWhitespace(text));
  }

 private:
  int number_;
};

}  // namespace

std::vector<std::string> OwnEnvironment() {
  std::vector<std::string> environment;
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("HF_TOKEN=")) environment.emplace_back(*variable);
  }
  return environment;
}

ChildProcess::ChildProcess(const std::string& program, std::vector<std::string> arguments,
                           std::vector<std::string> environment, const std::vector<int>& streams) {
  // In a group of its own, Ctrl-C at the daemon's terminal does not reach it ahead of the daemon.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < std::ssize(streams); ++i) posix_spawn_file_actions_adddup2(&actions, streams[i], i);
  const int error = posix_spawnp(&pid_, program.c_str(), &actions, &attributes, Pointers(arguments).data(),
                                 Pointers(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + arguments.front());
}

ChildProcess::~ChildProcess() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  // One that is stuck in a driver or on a lost disk ends only when that lets it go.
  for (const auto deadline = std::chrono::steady_clock::now() + kTimeToDie; !Poll();
       std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    if (std::chrono::steady_clock::now() < deadline) continue;
    std::thread([pid = pid_] { waitpid(pid, nullptr, 0); }).detach();
    break;
  }
}

void ChildProcess::AskToLeave() const {
  if (pid_ != 0) kill(pid_, SIGTERM);
}

std::optional<int> ChildProcess::Poll() {
  int status = 0;
  if (pid_ == 0 || waitpid(pid_, &status, WNOHANG) == 0) return std::nullopt;
  pid_ = 0;
  return status;
}

Ending RunToEnd(const std::string& program, const std::vector<std::string>& arguments,
                std::vector<std::string> environment, std::chrono::seconds patience,
                const std::stop_token& stop) {
  const MemoryFile input;
  const MemoryFile output;
  const MemoryFile errors;
  ChildProcess child(program, arguments, std::move(environment),
                     {input.number(), output.number(), errors.number()});
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::optional<int> status;
  while (!(status = child.Poll()) && std::chrono::steady_clock::now() < deadline && !stop.stop_requested())
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return {status, output.Text(), errors.Text()};
}

std::string OutputOf(const std::vector<std::string>& command, std::vector<std::string> environment) {
  const Ending ending = RunToEnd(command.front(), command, std::move(environment), std::chrono::minutes(1));
  if (ending.status == 0) return ending.output;
  throw Error(ErrorCode::kConflict,
              fmt::format("{} {}: {}", command.front(), ending.status ? "failed" : "did not end",
                          absl::StrReplaceAll(ending.errors, {{"\n", "; "}})));
}

std::string CauseOfDeath(int status) {
  if (!WIFEXITED(status))
    return WTERMSIG(status) == SIGKILL ? "killed, perhaps for lack of memory" : strsignal(WTERMSIG(status));
  switch (WEXITSTATUS(status)) {
    case 0:
    case kWorkerWasToldToLeave:
      return "told to leave by SIGTERM";
    case kWorkerLostDaemon:
      return "it could not reach the daemon; see hackd --worker-address";
    case kWorkerHadGpuFault:
      return "its GPU failed";
    default:
      return fmt::format("exit status {}", WEXITSTATUS(status));
  }
}

std::string CauseOfSilence(double seconds) {
  return fmt::format("it was silent for {} s, the limit of hackd --worker-silence", seconds);
}

}  // namespace hack
