#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/errors/broken_source.h"
#include "client/sources/source_options.h"
#include "hack/v1/images.pb.h"
#include "proto/layout/splits.h"

namespace hack {

// One input holds no more, so that a request stays short.
inline constexpr int kMostBoxes = 128;

// Images, wherever a user keeps them. It reads one at a time, and never holds them all.
class Source {
 public:
  // `input` has its path within the source as its id, and no class if the source gives it none. It may be
  // moved from. `fraction` is the share of the source that has been read.
  using Visit = std::function<void(v1::Input& input, double fraction)>;

  virtual ~Source() = default;

  // Every file is visited once, an unreadable one too. Throws BrokenSource.
  virtual void Read(const Visit& visit) = 0;

  // Whether it is one image, whose id is then the source's own path.
  virtual bool IsOneImage() const { return false; }

  // The splits, such as "val" and "test", that lie beside the one that it reads.
  const std::vector<std::string>& other_splits() const { return other_splits_; }
  // One line of wire text that says what it takes as the splits and the classes. Empty for one image.
  const std::string& summary() const { return summary_; }

  // Sets both. The words are the two halves of the line.
  void Describe(const std::optional<SplitChoice>& split, const std::string& split_words,
                const std::string& class_words);

 private:
  std::vector<std::string> other_splits_;
  std::string summary_;
};

// Tells the format of a source from its content. What has no other format is taken for one image.
std::unique_ptr<Source> OpenSource(const std::filesystem::path& path, const SourceOptions& options);

// A valid name for the data set, the model and the images with no class: "photos" for ~/photos/.
std::string NameFor(const std::filesystem::path& source);

}  // namespace hack
