#include "tests/pretend/card.h"

#include <c10/util/Exception.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>

namespace hack::pretend {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Setup, cards, memory, unseen_use, has_bfloat16, is_exclusive)

namespace {

// Empty with no folder.
std::filesystem::path PathOf(const std::string& name) {
  static const char* const folder = std::getenv("HACK_PRETEND_GPU");
  return folder == nullptr ? "" : std::filesystem::path(folder) / name;
}

struct Context {
  std::mutex mutex;  // guards the two below
  bool exists = false;
  std::string fault;
};

Context& ContextOn(int card) {
  static std::array<Context, kMostCards> contexts;
  return contexts.at(card);
}

// The lock is held until the process ends.
bool TakeExclusively(int card) {
  const int file = open(PathOf(std::format("card{}", card)).c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  if (flock(file, LOCK_EX | LOCK_NB) == 0) return true;
  close(file);
  return false;
}

}  // namespace

const Setup& TheSetup() {
  static const Setup setup = [] {
    std::ifstream file(PathOf("setup.json"));
    return file ? nlohmann::json::parse(file).get<Setup>() : Setup();
  }();
  return setup;
}

void Record(const std::string& kind, int card, const std::string& detail) {
  std::ofstream(PathOf("events"), std::ios::app)
      << std::format("{} {} {} {}\n", kind, getpid(), card, detail);
}

bool IsPlanted(const std::string& fault) {
  static const std::filesystem::path path = PathOf("fault");
  if (access(path.c_str(), F_OK) != 0) return false;
  std::ifstream file(path);
  std::string line;
  return std::getline(file, line) && line == fault;
}

void Break(int card, const std::string& cause) {
  Context& context = ContextOn(card);
  const std::scoped_lock lock(context.mutex);
  context.fault = cause;
  TORCH_CHECK(false, "CUDA error: ", cause);
}

void Touch(int card) {
  TORCH_CHECK(card >= 0 && card < TheSetup().cards, "CUDA error: invalid device ordinal");
  if (IsPlanted("card " + std::to_string(card))) Break(card, "uncorrectable ECC error encountered");
  Context& context = ContextOn(card);
  const std::scoped_lock lock(context.mutex);
  TORCH_CHECK(context.fault.empty(), "CUDA error: ", context.fault);
  if (context.exists) return;
  TORCH_CHECK(!TheSetup().is_exclusive || TakeExclusively(card),
              "CUDA error: CUDA-capable device(s) is/are busy or unavailable");
  context.exists = true;
  Record("context", card);
}

}  // namespace hack::pretend
