#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/encoders/encoder_spec.h"
#include "server/weights/hub_repository.h"

namespace hack {

struct WeightsOptions {
  std::filesystem::path folder;           // empty for the usual cache
  bool is_random = false;                 // it makes up what it loads, for timing
  std::vector<std::string> allowed{"*"};  // shell patterns, for the encoders that are named hf:OWNER/NAME
};

// Where the backbones' weights are: a folder filled ahead of time, or else Hugging Face's usual cache, which
// is filled on first use. Thread-safe, and safe to share between processes.
class WeightsLibrary {
 public:
  explicit WeightsLibrary(WeightsOptions options) : options_(std::move(options)) {}

  // The encoder that a user means by `name`. For one on the hub, that fixes the commit. Throws Error.
  Architecture Find(std::string_view name) const { return Find(name, options_.folder.empty()); }

  // Throws Error unless the operator allows the encoder, and the hub or the cache has the weights that it
  // describes.
  void Vouch(const Architecture& encoder) const;

  // The publisher's file, checked against its checksum. If it cannot be had, the Error says what to do.
  std::string Load(const Architecture& backbone, const DownloadProgress& progress) const;
  // The same, with one copy for all who hold it.
  std::shared_ptr<const std::string> Share(const Architecture& backbone,
                                           const DownloadProgress& progress) const;

  // Downloads the encoder unless a good copy is there, into the folder too. Returns where its weights are.
  std::filesystem::path Fetch(std::string_view name, const DownloadProgress& progress) const;

  bool is_random() const { return options_.is_random; }

 private:
  Architecture Find(std::string_view name, bool may_download) const;
  void RequireAllowed(std::string_view name) const;
  HubRepository RepositoryOf(const std::string& name, bool may_download) const;
  std::filesystem::path PathOf(const Architecture& backbone) const;
  std::string Obtain(const Architecture& backbone, bool may_download, const DownloadProgress& progress) const;

  WeightsOptions options_;
  mutable std::mutex mutex_;  // guards the one below
  mutable std::map<std::string, std::weak_ptr<const std::string>> shared_;
};

}  // namespace hack
