#include "client/output/browser.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <vector>

namespace hack {
namespace {

// A command with its arguments, in which %s stands for the address, as the convention for $BROWSER has it.
std::vector<std::string> BrowserWords(const std::string& command, const std::string& address) {
  if (access(command.c_str(), X_OK) == 0) return {command, address};  // its path may have spaces
  std::vector<std::string> words = absl::StrSplit(command, ' ', absl::SkipEmpty());
  int places = 0;
  for (std::string& word : words) places += absl::StrReplaceAll({{"%s", address}}, &word);
  if (places == 0) words.push_back(address);
  return words;
}

// In a session of its own, so that Ctrl-C spares it, and without the user's token. Returns 0 on failure.
pid_t SpawnDetached(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("HACK_TOKEN=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, number, "/dev/null", O_RDWR, 0);
  // A browser that kept our connection open would keep the private daemon too.
  for (int number = STDERR_FILENO + 1; number < 1024; ++number)
    posix_spawn_file_actions_addclose(&files, number);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments.front(), &files, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error == 0 ? pid : 0;
}

// An opener that finds no browser says so at once. A browser itself goes on running.
bool StartsWell(pid_t pid) {
  constexpr int kLooks = 50;
  for (int look = 0; look < kLooks; ++look) {
    if (int status = 0; waitpid(pid, &status, WNOHANG) == pid) return status == 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace

std::string PercentEncoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char letter : text) {
    const bool stays = absl::ascii_isalnum(letter) ||
                       std::string_view("-._~").find(letter) != std::string::npos ||
                       kept.find(letter) != std::string::npos;
    encoded += stays ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return encoded;
}

std::string WriteRedirect(const std::filesystem::path& page, const std::string& address) {
  const std::string text =
      fmt::format(fmt::runtime(
#include "output/redirect.html.inc"
                      ),
                  absl::StrReplaceAll(address, {{"&", "&amp;"}, {"\"", "&quot;"}, {"<", "&lt;"}}));
  std::filesystem::remove(page);  // an earlier one may have other permissions
  const int file = open(page.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  const bool is_written = file >= 0 && write(file, text.data(), text.size()) == std::ssize(text);
  const int cause = errno;
  if (file >= 0) close(file);
  if (!is_written) throw std::system_error(cause, std::generic_category(), "cannot write " + page.string());
  return "file://" + PercentEncoded(std::filesystem::absolute(page).native(), "/");
}

bool OpenInBrowser(const std::string& address) {
  const char* const chosen = std::getenv("BROWSER");
  std::vector<std::string> commands =
      absl::StrSplit(chosen != nullptr ? chosen : "", ':', absl::SkipWhitespace());
  if (commands.empty()) commands.emplace_back("xdg-open");
  return std::ranges::any_of(commands, [&](const std::string& command) {
    const pid_t pid = SpawnDetached(BrowserWords(command, address));
    return pid != 0 && StartsWell(pid);
  });
}

}  // namespace hack
