#include "server/store/packs.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "proto/wire/resource_name.h"

namespace hack {
namespace {

// A pack lives as long as any file in it does, so small packs give space back sooner.
constexpr std::int64_t kFullPack = 64 << 20;

PackWriter::Location ReadEnd(Row& row) { return {row.Integer(), row.Integer()}; }

}  // namespace

std::filesystem::path PackPath(const std::filesystem::path& folder, std::int64_t pack_id) {
  return folder / std::to_string(pack_id);
}

PackedFile ReadPackedFile(Row& row) {
  return {row.Integer(), row.Integer(), row.Integer(), row.Integer(), row.Hash()};
}

std::unique_ptr<File> OpenPack(const std::filesystem::path& folder, std::int64_t pack_id) {
  const std::filesystem::path path = PackPath(folder, pack_id);
  try {
    return std::make_unique<File>(path, O_RDONLY);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
    return nullptr;
  }
}

std::optional<std::string> ReadChecked(const File* pack, const PackedFile& file) {
  std::string content = pack != nullptr ? pack->Read(file.position, file.size) : "";
  return Sha256(content) == file.hash ? std::optional(std::move(content)) : std::nullopt;
}

bool ForgetDamaged(Database& database, const std::filesystem::path& folder, std::vector<PackedFile> files) {
  std::ranges::sort(files, {}, [](const PackedFile& file) { return std::pair{file.pack_id, file.position}; });
  std::unique_ptr<File> pack;
  std::vector<PackedFile> damaged;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (i > 0 && files[i].id == files[i - 1].id) continue;
    if (i == 0 || files[i].pack_id != files[i - 1].pack_id) pack = OpenPack(folder, files[i].pack_id);
    if (!ReadChecked(pack.get(), files[i])) damaged.push_back(files[i]);
  }
  if (damaged.empty()) return false;
  database.CommitUsingReserve([&](Session& session) {
    for (const PackedFile& file : damaged)
      session.Run("unpack_file_at", file.id, file.pack_id, file.position);
  });
  return true;
}

std::string FaultOfPack(const std::filesystem::path& folder, std::int64_t pack_id,
                        std::span<const PackedFile> files) {
  const std::unique_ptr<File> pack = OpenPack(folder, pack_id);
  const auto damaged =
      std::ranges::count_if(files, [&](const PackedFile& file) { return !ReadChecked(pack.get(), file); });
  if (damaged == 0) return "";
  return fmt::format("packs/{} is {}: {} of its {} files cannot be read", pack_id,
                     pack ? "damaged" : "missing", damaged, files.size());
}

PackWriter::PackWriter(Session& session, std::filesystem::path folder, std::string project,
                       std::optional<std::int64_t> upload_id)
    : session_(session), folder_(std::move(folder)), project_(std::move(project)), upload_id_(upload_id) {}

PackWriter::Location PackWriter::Append(std::string_view bytes) {
  if (start_.pack_id == 0) {
    const std::optional<Location> open = session_.Find(ReadEnd, "open_pack", upload_id_, kFullPack);
    start_ = open ? *open : session_.One(ReadEnd, "add_pack", project_, upload_id_);
  }
  const Location location{start_.pack_id, start_.position + std::ssize(pending_)};
  pending_ += bytes;
  return location;
}

void PackWriter::Finish() {
  if (start_.pack_id == 0) return;
  const File pack(PackPath(folder_, start_.pack_id), O_WRONLY | O_CREAT);
  try {
    pack.Write(start_.position, pending_);
    pack.Sync();
  } catch (const DiskFull&) {
    pack.Resize(start_.position);
    throw;
  }
  if (start_.position == 0) File(folder_, O_RDONLY | O_DIRECTORY).Sync();
  session_.Run("grow_pack", start_.pack_id, start_.position + std::ssize(pending_));
}

void RemoveStrayPacks(Session& session, const std::filesystem::path& folder) {
  const std::vector<std::int64_t> listed = session.All(&Row::Integer, "list_packs");
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::optional<std::int64_t> id = ParsePositive(entry.path().filename().string());
    if (id && !std::ranges::binary_search(listed, *id) && !session.Find(&Row::Integer, "pack_is_in_use", *id))
      std::filesystem::remove(entry);
  }
}

}  // namespace hack
