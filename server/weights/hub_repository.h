#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/pretrained/registry.h"
#include "server/weights/download.h"

namespace hack {

// The folder in which Hugging Face's own clients keep what they download.
std::filesystem::path UsualHubCache();

// Others see the whole file or none.
void WriteAtomically(const std::filesystem::path& path, const std::string& bytes);

// A repository on huggingface.co, and its copy in a cache that is laid out as their own clients do it, so
// that we share one copy with them. Methods throw Error with the cause.
class HubRepository {
 public:
  // HF_HUB_OFFLINE overrules `may_download`.
  HubRepository(std::string name, const std::filesystem::path& cache, bool may_download);

  // Which weights a commit, branch or tag has. If the hub cannot be reached, the cache answers for it.
  PublishedWeights Resolve(const std::string& revision) const;
  // One of a commit's small files. It is empty if the commit has none of that name.
  std::string ReadSettings(const std::string& commit, const std::string& file) const;

  std::filesystem::path PathOf(const PublishedWeights& weights) const;
  std::string DownloadWeights(const PublishedWeights& weights, const DownloadProgress& progress) const;
  // Their clients find a file by this link, and take a repository that has none for a broken one.
  void Link(const PublishedWeights& weights) const;

 private:
  std::optional<PublishedWeights> Cached(const std::string& revision) const;
  // Throws if nothing may be downloaded.
  std::string UrlOf(const std::string& revision, const std::string& file) const;

  std::string name_;
  std::filesystem::path folder_;
  bool may_download_;
};

}  // namespace hack
