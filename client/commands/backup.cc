#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <regex>

#include "client/commands/steps.h"
#include "client/connection/descriptor.h"
#include "client/errors/failure.h"
#include "client/output/part_path.h"
#include "client/output/parting_words.h"
#include "hack/v1/daemon_service.grpc.pb.h"
#include "proto/wire/data_folder.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

void Require(bool succeeded, const fs::path& path) {
  if (!succeeded)
    throw Failure(ToWire(fmt::format("cannot write to '{}': {}", path.string(), std::strerror(errno))));
}

void Sync(const fs::path& path) { Require(fsync(Descriptor(path, O_RDONLY).number()) == 0, path); }

// Two copies of a live store differ, so each attempt starts afresh.
grpc::Status Receive(const Connection& daemon, grpc::ClientContext& context, const fs::path& folder) {
  static const std::regex known_path("hack\\.(db|sums)|packs/[0-9]+");
  fs::remove_all(folder);
  CreatePrivateFolder(folder);
  fs::create_directory(folder / "packs");
  // Copied over a folder that a crash left, this replaces a log which would be applied to the wrong database.
  Require(std::ofstream(folder / "hack.db-wal").good(), folder);
  v1::BackupRequest request;
  request.set_with_sums(true);
  const auto parts = v1::DaemonService::Stub(daemon.channel()).Backup(&context, request);
  for (v1::BackupResponse response; parts->Read(&response);) {
    if (!std::regex_match(response.path(), known_path))
      throw Failure("the daemon sent a file that this hackctl does not know; upgrade hackctl");
    std::ofstream file(folder / response.path(), std::ios::binary | std::ios::app);
    Require((file << response.part()).flush().good(), folder / response.path());
  }
  return parts->Finish();
}

}  // namespace

void Backup(const Context& context, const std::string& folder) {
  const fs::path target = (fs::weakly_canonical(fs::absolute(folder)) / "").parent_path();
  if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target)))
    throw Failure(
        fmt::format("'{}' is there already, and is kept; a backup goes into a new folder", ToWire(folder)));
  const PartingWords parting("the backup is not finished, and nothing of it is kept");
  const PartPath unfinished(target);
  const fs::path& part = unfinished.path();
  const grpc::Status status =
      context.daemon.Persist([&](grpc::ClientContext& call) { return Receive(context.daemon, call, part); });
  if (status.error_code() != grpc::DATA_LOSS) context.daemon.Check(status);
  std::uintmax_t bytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(part)) {
    Sync(entry);
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  Sync(part);
  // It must not pass for a sound backup, but may hold all that there is.
  const fs::path kept =
      status.ok() ? target : fs::path(fmt::format("{}.{}.damaged", target.string(), getpid()));
  fs::rename(part, kept);
  Sync(target.parent_path());
  if (!status.ok()) {
    throw Failure(fmt::format("{0}. What could be copied is in '{1}'; `hackd verify {1}` lists its faults",
                              status.error_message(), ToWire(kept.string())));
  }
  context.printer.Outcome({{"out", ToWire(folder)}, {"bytes", bytes}},
                          fmt::format("copied the store to {0} ({1:.1f} MiB); `hackd verify {0}` checks it",
                                      ToWire(folder), static_cast<double>(bytes) / (1 << 20)));
}

}  // namespace hack
