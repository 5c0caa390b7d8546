#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "core/encoders/encoder_spec.h"
#include "server/weights/download.h"

namespace hack {

// Where the backbones' weights are: a folder filled ahead of time, or else Hugging Face's usual cache, which
// is filled on first use. Thread-safe, and safe to share between processes.
class WeightsLibrary {
 public:
  // An empty path stands for the cache. One that `is_random` makes up what it loads, for timing.
  explicit WeightsLibrary(std::filesystem::path folder, bool is_random = false)
      : folder_(std::move(folder)), is_random_(is_random) {}

  // The publisher's file, checked against its checksum. If it cannot be had, the Error says what to do.
  std::string Load(Architecture backbone, const DownloadProgress& progress) const;
  // The same, with one copy for all who hold it.
  std::shared_ptr<const std::string> Share(Architecture backbone, const DownloadProgress& progress) const;

  // Downloads the file unless a good copy is there, into the folder too. Returns where it is.
  std::filesystem::path Fetch(Architecture backbone, const DownloadProgress& progress) const;

 private:
  std::filesystem::path PathOf(Architecture backbone) const;

  std::filesystem::path folder_;
  bool is_random_;
  mutable std::mutex mutex_;  // guards the one below
  mutable std::map<std::string, std::weak_ptr<const std::string>> shared_;
};

}  // namespace hack
