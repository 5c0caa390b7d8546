#include "proto/wire/data_folder.h"

#include <cstdlib>
#include <stdexcept>

namespace hack {
namespace {

std::filesystem::path Variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::filesystem::path DefaultDataFolder() {
  if (const auto folder = Variable("HACK_HOME"); !folder.empty()) return absolute(folder);
  if (const auto folder = Variable("XDG_DATA_HOME"); folder.is_absolute()) return folder / "hack";
  if (const auto folder = Variable("HOME"); !folder.empty()) return absolute(folder) / ".local/share/hack";
  throw std::runtime_error("there is no home folder to keep data in; set HACK_HOME");
}

void CreatePrivateFolder(const std::filesystem::path& folder) {
  std::error_code error;
  if (create_directories(folder, error)) permissions(folder, std::filesystem::perms::owner_all);
  if (error) throw std::system_error(error, "cannot create " + folder.string());
}

}  // namespace hack
