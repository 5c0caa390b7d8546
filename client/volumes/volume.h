#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "client/volumes/source_file.h"
#include "hack/v1/images.pb.h"

namespace hack {

struct VolumeOptions {
  std::int64_t max_file_bytes = INT64_MAX;
  double max_expansion = 1000;  // of an archive, once past 1 GiB
  bool in_place = false;        // the daemon can read this machine's files itself
  bool raw_names = false;       // an archive's names are as libarchive gives them, and not as unpacking would
};

// A tree of files: a folder here or on the daemon's machine, an archive, or a prefix in a bucket. Paths are
// relative to it, and a folder's ends in a slash. Its functions throw BrokenSource if the whole of it fails.
class Volume {
 public:
  using Filter = std::function<bool(const std::string& path)>;
  // `fault`, as wire text, says why a folder of that path cannot be entered.
  using Found = std::function<void(const std::string& path, const std::string& fault)>;

  explicit Volume(std::filesystem::path name) : name_(std::move(name)) {}
  virtual ~Volume() = default;

  const std::filesystem::path& name() const { return name_; }  // for messages

  // Each file and each empty folder that `wanted` accepts, in the order in which they are quickest to read. A
  // folder that it does not accept need not be entered.
  virtual void List(const Filter& wanted, const Found& found) = 0;
  // Gives `input` the file, a way for the daemon to get it, or the reason why it cannot be had.
  virtual void Attach(const std::string& path, v1::Input& input) = 0;
  // Null if there is no such file.
  virtual SharedFile Open(const std::string& path) = 0;
  virtual bool Has(const std::string& path) { return Open(path) != nullptr; }

  // These many small files will be opened in no order.
  virtual void Expect(const Filter& /*wanted*/) {}
  // How many threads are worth having call Attach at once.
  virtual int ParallelReads() const { return 1; }
  virtual bool CanOpen() const { return true; }
  virtual bool IsArchive() const { return false; }

 private:
  std::filesystem::path name_;
};

std::unique_ptr<Volume> OpenLocalFolder(const std::filesystem::path& folder, const VolumeOptions& options);

// Zip or tar. `head` is a file's first 512 bytes.
bool IsArchive(std::string_view head);
std::unique_ptr<Volume> OpenArchive(SharedFile file, const VolumeOptions& options);

// s3://BUCKET/PREFIX
bool IsInBucket(const std::filesystem::path& path);
std::unique_ptr<Volume> OpenPrefix(const std::filesystem::path& address, const VolumeOptions& options);

}  // namespace hack
