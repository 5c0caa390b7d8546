#include "server/weights/hub_repository.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "core/errors/error.h"
#include "proto/wire/digest.h"
#include "server/hub/hub_encoder.h"
#include "server/store/file.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWeightsFile = "model.safetensors";
constexpr std::int64_t kMostSettingsBytes = 16 << 20;  // a classifier's lists all its labels

std::string Variable(const char* name, const std::string& otherwise = "") {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

bool IsOffline() {
  const std::string value =
      absl::AsciiStrToUpper(Variable("HF_HUB_OFFLINE", Variable("TRANSFORMERS_OFFLINE")));
  return value == "1" || value == "ON" || value == "YES" || value == "TRUE";
}

std::string HubToken() { return std::string(absl::StripAsciiWhitespace(Variable("HF_TOKEN"))); }

// Small requests are made within a client's call, so they give up soon.
DownloadProgress WhileACallerWaits() {
  return [end = std::chrono::steady_clock::now() + std::chrono::seconds(20)](double /*fraction*/) {
    return std::chrono::steady_clock::now() < end;
  };
}

// A cache that cannot be written to works for us all the same.
void TryToCache(const fs::path& path, const std::string& bytes) {
  try {
    WriteAtomically(path, bytes);
  } catch (const std::exception& error) {
    spdlog::debug("cannot cache {}: {}", path.string(), error.what());
  }
}

// The hub describes a large file in the answer that redirects to it. A mirror may serve the file itself.
PublishedWeights WeightsIn(const std::string& repository, const std::vector<Headers>& answers) {
  for (Headers answer : answers) {
    PublishedWeights weights{repository, answer["x-repo-commit"]};
    const bool is_linked = answer.contains("x-linked-etag");
    weights.sha256 = answer[is_linked ? "x-linked-etag" : "etag"];
    std::erase_if(weights.sha256, [](char c) { return c == '"' || c == 'W' || c == '/'; });
    if (IsHexadecimal(weights.commit, 40) && IsHexadecimal(weights.sha256, 64) &&
        absl::SimpleAtoi(answer[is_linked ? "x-linked-size" : "content-length"], &weights.bytes))
      return weights;
  }
  throw Error(ErrorCode::kConflict, "the hub's answer gives no commit, size or SHA-256 for its weights");
}

}  // namespace

fs::path UsualHubCache() {
  const std::string home =
      Variable("HF_HOME", Variable("XDG_CACHE_HOME", Variable("HOME") + "/.cache") + "/huggingface");
  return Variable("HF_HUB_CACHE", Variable("HUGGINGFACE_HUB_CACHE", home + "/hub"));
}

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

HubRepository::HubRepository(std::string name, const fs::path& cache, bool may_download)
    : name_(std::move(name)),
      folder_(cache / ("models--" + std::string(name_).replace(name_.find('/'), 1, "--"))),
      may_download_(may_download) {}

std::string HubRepository::UrlOf(const std::string& revision, const std::string& file) const {
  if (!may_download_)
    throw Error(ErrorCode::kConflict,
                fmt::format("{0}@{2} is not in {1}; `hackd fetch hf:{0}@{2} --weights-dir {1}` puts it there",
                            name_, folder_.parent_path().string(), revision));
  if (IsOffline()) throw Error(ErrorCode::kConflict, name_ + " is not cached, and HF_HUB_OFFLINE is set");
  std::string endpoint = Variable("HF_ENDPOINT", "https://huggingface.co");
  if (endpoint.ends_with('/')) endpoint.pop_back();
  return fmt::format("{}/{}/resolve/{}/{}", endpoint, name_, revision, file);
}

std::optional<PublishedWeights> HubRepository::Cached(const std::string& revision) const {
  const fs::path reference = folder_ / "refs" / revision;
  const std::string commit = fs::is_regular_file(reference) ? ReadWhole(reference) : revision;
  const fs::path path = folder_ / "snapshots" / commit / kWeightsFile;
  if (!IsHexadecimal(commit, 40) || !fs::is_regular_file(path)) return std::nullopt;
  // The blob may be a link in turn, to a file that is named by another kind of hash.
  std::string sha256 = fs::is_symlink(path) ? fs::read_symlink(path).filename() : "";
  if (!IsHexadecimal(sha256, 64)) sha256 = fmt::format("{:02x}", fmt::join(Sha256(ReadWhole(path)), ""));
  return PublishedWeights{name_, commit, sha256, fs::file_size(path)};
}

PublishedWeights HubRepository::Resolve(const std::string& revision) const {
  const std::optional<PublishedWeights> cached = Cached(revision);
  if (cached && (cached->commit == revision || !may_download_ || IsOffline())) return *cached;
  try {
    PublishedWeights weights =
        WeightsIn(name_, AskForHeaders(UrlOf(revision, kWeightsFile), HubToken(), WhileACallerWaits()));
    if (weights.commit != revision) TryToCache(folder_ / "refs" / revision, weights.commit);
    return weights;
  } catch (const DownloadError& error) {
    if (error.status() != 404 && cached) return *cached;
    if (!error.IsRefusal()) throw;
    throw Error(ErrorCode::kNotFound,
                fmt::format("{}. Check the name. The repository must have its weights in one file, {}, and a "
                            "private or gated one needs HF_TOKEN in the daemon's environment",
                            error.what(), kWeightsFile));
  }
}

std::string HubRepository::ReadSettings(const std::string& commit, const std::string& file) const {
  const fs::path path = folder_ / "snapshots" / commit / file;
  const fs::path absence = folder_ / ".no_exist" / commit / file;
  if (fs::is_regular_file(path)) return ReadWhole(path);
  if (fs::exists(absence)) return "";
  try {
    std::string text = Download(UrlOf(commit, file), HubToken(), kMostSettingsBytes, WhileACallerWaits());
    TryToCache(path, text);
    return text;
  } catch (const DownloadError& error) {
    if (error.status() != 404) throw;
    if (error.is_from_hub()) TryToCache(absence, "");
    return "";
  }
}

fs::path HubRepository::PathOf(const PublishedWeights& weights) const {
  // Where links cannot be made, their clients keep the file itself in the snapshot.
  const fs::path snapshot = folder_ / "snapshots" / weights.commit / kWeightsFile;
  std::error_code ignored;
  return fs::is_regular_file(fs::symlink_status(snapshot, ignored)) ? snapshot
                                                                    : folder_ / "blobs" / weights.sha256;
}

std::string HubRepository::DownloadWeights(const PublishedWeights& weights,
                                           const DownloadProgress& progress) const {
  constexpr std::int64_t kMostBytes = std::int64_t{16} << 30;
  return Download(UrlOf(weights.commit, kWeightsFile), HubToken(),
                  std::clamp<std::uint64_t>(weights.bytes, 1, kMostBytes), progress);
}

void HubRepository::Link(const PublishedWeights& weights) const {
  const fs::path snapshot = folder_ / "snapshots" / weights.commit;
  std::error_code ignored;
  fs::create_directories(snapshot, ignored);
  fs::create_symlink(fs::path("../../blobs") / weights.sha256, snapshot / kWeightsFile, ignored);
}

}  // namespace hack
