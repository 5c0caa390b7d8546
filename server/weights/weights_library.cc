#include "server/weights/weights_library.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <optional>

#include "core/backbones/backbone.h"
#include "core/errors/error.h"
#include "proto/wire/digest.h"
#include "server/store/file.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

std::string Variable(const char* name, const std::string& otherwise = "") {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

const PublishedWeights& Published(Architecture architecture) { return architecture.backbone().weights; }

// The folder that Hugging Face's own clients keep this repository in, so that we share one copy with them.
fs::path CacheFolder(const PublishedWeights& published) {
  const std::string home =
      Variable("HF_HOME", Variable("XDG_CACHE_HOME", Variable("HOME") + "/.cache") + "/huggingface");
  std::string name(published.repository);
  return fs::path(Variable("HF_HUB_CACHE", Variable("HUGGINGFACE_HUB_CACHE", home + "/hub"))) /
         ("models--" + name.replace(name.find('/'), 1, "--"));
}

fs::path SnapshotOf(const PublishedWeights& published) {
  return CacheFolder(published) / "snapshots" / published.commit / "model.safetensors";
}

// Their clients find a file by this link, and take a repository that has none for a broken one. A cache that
// cannot be written to works for us all the same.
void LinkSnapshot(const PublishedWeights& published) {
  std::error_code ignored;
  fs::create_directories(SnapshotOf(published).parent_path(), ignored);
  fs::create_symlink(fs::path("../../blobs") / published.sha256, SnapshotOf(published), ignored);
}

bool IsOffline() {
  const std::string value =
      absl::AsciiStrToUpper(Variable("HF_HUB_OFFLINE", Variable("TRANSFORMERS_OFFLINE")));
  return value == "1" || value == "ON" || value == "YES" || value == "TRUE";
}

bool IsGenuine(const std::string& bytes, const PublishedWeights& published) {
  return fmt::format("{:02x}", fmt::join(Sha256(bytes), "")) == published.sha256;
}

std::optional<std::string> ReadGenuine(const fs::path& path, const PublishedWeights& published) {
  if (!fs::is_regular_file(path)) return std::nullopt;
  std::string bytes = File(path, O_RDONLY).Read(0, static_cast<std::int64_t>(fs::file_size(path)));
  return IsGenuine(bytes, published) ? std::optional(std::move(bytes)) : std::nullopt;
}

std::string DownloadGenuine(const PublishedWeights& published, const DownloadProgress& progress) {
  if (IsOffline())
    throw Error(ErrorCode::kConflict,
                fmt::format("{} is not cached, and HF_HUB_OFFLINE is set", published.repository));
  std::string endpoint = Variable("HF_ENDPOINT", "https://huggingface.co");
  if (endpoint.ends_with('/')) endpoint.pop_back();
  const std::string url =
      fmt::format("{}/{}/resolve/{}/model.safetensors", endpoint, published.repository, published.commit);
  std::string bytes = Download(url, std::string(absl::StripAsciiWhitespace(Variable("HF_TOKEN"))), progress);
  if (!IsGenuine(bytes, published)) throw Error(ErrorCode::kCorrupt, url + " does not match its checksum");
  return bytes;
}

// Others see the whole file or none.
void WriteAtomically(const fs::path& path, const std::string& bytes) {
  fs::create_directories(path.parent_path());
  const fs::path part = path.string() + "." + RandomToken() + ".incomplete";
  try {
    const File file(part, O_WRONLY | O_CREAT | O_EXCL);
    file.Write(0, bytes);
    file.Sync();
    fs::permissions(part, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
    fs::rename(part, path);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove(part, ignored);
    throw;
  }
}

}  // namespace

fs::path WeightsLibrary::PathOf(Architecture backbone) const {
  if (!folder_.empty()) return folder_ / fmt::format("{}.safetensors", NameOf(backbone));
  const PublishedWeights& published = Published(backbone);
  // Where links cannot be made, their clients keep the file itself in the snapshot.
  std::error_code ignored;
  if (fs::is_regular_file(fs::symlink_status(SnapshotOf(published), ignored))) return SnapshotOf(published);
  return CacheFolder(published) / "blobs" / published.sha256;
}

fs::path WeightsLibrary::Fetch(Architecture backbone, const DownloadProgress& progress) const {
  const PublishedWeights& published = Published(backbone);
  fs::path path = PathOf(backbone);
  if (!ReadGenuine(path, published)) {
    const std::optional<std::string> cached =
        ReadGenuine(WeightsLibrary(fs::path()).PathOf(backbone), published);
    WriteAtomically(path, cached ? *cached : DownloadGenuine(published, progress));
  }
  if (folder_.empty()) LinkSnapshot(published);
  return path;
}

std::shared_ptr<const std::string> WeightsLibrary::Share(Architecture backbone,
                                                         const DownloadProgress& progress) const {
  const std::string name(NameOf(backbone));
  if (const std::scoped_lock lock(mutex_); auto weights = shared_[name].lock()) return weights;
  const auto weights = std::make_shared<const std::string>(Load(backbone, progress));
  const std::scoped_lock lock(mutex_);
  shared_[name] = weights;
  return weights;
}

std::string WeightsLibrary::Load(Architecture backbone, const DownloadProgress& progress) const {
  if (is_random_) return RandomWeights(backbone.backbone());
  try {
    const fs::path path = PathOf(backbone);
    std::optional<std::string> bytes = ReadGenuine(path, Published(backbone));
    if (!bytes && folder_.empty()) bytes = ReadGenuine(Fetch(backbone, progress), Published(backbone));
    if (!bytes)
      throw Error(ErrorCode::kConflict,
                  path.string() + (fs::exists(path) ? " does not match its checksum" : " is missing"));
    if (folder_.empty()) LinkSnapshot(Published(backbone));
    return std::move(*bytes);
  } catch (const std::exception& error) {
    throw Error(
        ErrorCode::kConflict,
        fmt::format(
            "the weights of {} cannot be had: {}. Either let hackd download them from huggingface.co, or run "
            "`hackd fetch --weights-dir DIR` on a machine that can and start hackd with that --weights-dir. "
            "--encoder resnet20 needs no weights, but is weak on photographs",
            NameOf(backbone), error.what()));
  }
}

}  // namespace hack
