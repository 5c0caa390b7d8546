#include "client/connection/local_daemon.h"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <fstream>
#include <thread>

#include "client/errors/failure.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "proto/wire/data_folder.h"

namespace hack {
namespace {

namespace fs = std::filesystem;
namespace health = grpc::health::v1;

constexpr std::chrono::minutes kLongestStart(2);  // a cold start from a network disk is slow
constexpr int kCannotRun = 127;

fs::path CreatedDataFolder() {
  fs::path folder = DefaultDataFolder();
  CreatePrivateFolder(folder);
  return folder;
}

// The daemon's last error, or else the first thing that it said.
std::string CauseIn(const fs::path& log) {
  constexpr std::string_view kLevel = "error: ";
  std::ifstream lines(log);
  std::string cause;
  for (std::string line; std::getline(lines, line);) {
    const std::size_t level = line.find(kLevel);
    if (level != std::string::npos) cause = line.substr(level + kLevel.size());
    if (cause.empty()) cause = line;
  }
  return cause;
}

// In a session of its own and with none of our files open, so that it outlives us and our pipes.
pid_t Spawn(const fs::path& folder, const Descriptor& open_folder) {
  const fs::path beside = fs::read_symlink("/proc/self/exe").replace_filename("hackd");
  const char* const idle = std::getenv("HACK_IDLE_SECONDS");
  const std::array<const char*, 11> arguments{fs::exists(beside) ? beside.c_str() : "hackd",
                                              "--data-dir",
                                              folder.c_str(),
                                              "--listen",
                                              "unix:hackd.sock",
                                              "--import-root",
                                              "/",
                                              "--app-on-demand",
                                              "--idle-exit",
                                              idle != nullptr ? idle : "60",
                                              nullptr};
  // These are meant for a daemon that others share.
  for (const char* variable :
       {"HACKD_CONFIG", "HACKD_TLS_CERT", "HACKD_TLS_KEY", "HACKD_TLS_CLIENT_CA", "HACKD_TOKENS",
        "HACKD_METRICS_LISTEN", "HACKD_HEALTH_LISTEN", "HACKD_LOG_FORMAT", "HACKD_EXECUTOR", "HACKD_SERVE",
        "HACKD_SERVE_PROJECT", "HACKD_SERVE_ALIAS", "HACKD_HTTP_LISTEN", "HACKD_HTTP_HOST", "HACKD_HTTP_URL"})
    unsetenv(variable);
  // The daemon runs in another folder.
  if (const char* const weights = std::getenv("HACK_WEIGHTS_DIR"); weights != nullptr && *weights != '\0') {
    setenv("HACK_WEIGHTS_DIR", fs::absolute(weights).c_str(), 1);
  }
  const Descriptor nothing("/dev/null", O_RDONLY);
  const Descriptor log(folder / "hackd.log", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "cannot start hackd");
  if (pid > 0) return pid;
  setsid();
  umask(077);  // whoever can reach its socket can read our files
  dup2(nothing.number(), STDIN_FILENO);
  dup2(log.number(), STDOUT_FILENO);
  dup2(log.number(), STDERR_FILENO);
  if (fchdir(open_folder.number()) == 0) {
    for (int number = STDERR_FILENO + 1; number < 1024; ++number) close(number);
    execvp(arguments[0], const_cast<char**>(arguments.data()));
  }
  _exit(kCannotRun);
}

}  // namespace

// A health watch: to the daemon it is a call in flight, so it is not idle.
class LocalDaemon::Hold {
 public:
  explicit Hold(const std::shared_ptr<grpc::Channel>& channel)
      : watch_(health::Health::NewStub(channel)->Watch(&context_, {})) {}
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { context_.TryCancel(); }

  bool Serving() {
    health::HealthCheckResponse response;
    return watch_->Read(&response) && response.status() == health::HealthCheckResponse::SERVING;
  }

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<health::HealthCheckResponse>> watch_;
};

LocalDaemon::LocalDaemon() : folder_(CreatedDataFolder()), open_folder_(folder_, O_RDONLY | O_DIRECTORY) {
  Revive();
}

void LocalDaemon::Revive() {
  const std::scoped_lock lock(mutex_);
  if (TryToHold()) return;
  // Of the commands that find no daemon, one starts it and the others wait here.
  const Descriptor turn(folder_ / "start.lock", O_RDWR | O_CREAT);
  flock(turn.number(), LOCK_EX);
  if (!TryToHold()) Start();
}

LocalDaemon::~LocalDaemon() = default;

// A socket's path has room for 107 bytes, and the folder's may be longer.
Route LocalDaemon::route() const {
  return {fmt::format("unix:/proc/self/fd/{}/hackd.sock", open_folder_.number())};
}

bool LocalDaemon::TryToHold() {
  hold_ = std::make_unique<Hold>(OpenChannel(route()));
  return hold_->Serving();
}

void LocalDaemon::Start() {
  const pid_t pid = Spawn(folder_, open_folder_);
  const fs::path log = folder_ / "hackd.log";
  for (const auto deadline = std::chrono::steady_clock::now() + kLongestStart; !TryToHold();) {
    if (int status = 0; waitpid(pid, &status, WNOHANG) == pid) {
      const std::string cause = CauseIn(log);
      throw Failure(
          "cannot start the local daemon: " +
          (cause.empty()
               ? "hackd is neither beside hackctl nor on PATH; install it, or name a daemon with --server"
               : cause));
    }
    if (std::chrono::steady_clock::now() > deadline)
      throw Failure("the local daemon does not answer; see " + log.string());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace hack
