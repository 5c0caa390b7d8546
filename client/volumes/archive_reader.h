#pragma once

#include <functional>
#include <memory>
#include <string>

#include "client/errors/broken_source.h"
#include "client/volumes/volume.h"

struct archive;
struct archive_entry;

namespace hack {

// One pass over the entries of a zip or tar file. Its functions throw BrokenSource.
class ArchiveReader {
 public:
  ArchiveReader(SharedFile file, const VolumeOptions& options);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ~ArchiveReader() = default;

  bool Next();
  double fraction() const;

  // Of the entry that Next() came to.
  const std::string& RawName() const { return name_; }
  bool IsFolder() const;
  std::int64_t size() const;
  // If it is a link called `name`, the entry that it leads to; otherwise empty.
  std::string Target(const std::string& name) const;

  // Hands its content over in parts, for as long as `take` returns true. Returns why it cannot be read, or
  // nothing.
  std::string Extract(const std::function<bool(std::string_view part)>& take);
  // Gives `input` its content, or the reason why not.
  void ReadInto(v1::Input& input);

  // An entry's name without "./" and the like.
  static std::string Normal(const std::string& name);

 private:
  BrokenSource Damaged() const;
  std::string Cause() const;
  void Count(double& total, std::int64_t bytes) const;
  void Connect();

  SharedFile file_;
  VolumeOptions options_;
  bool converts_names_;
  std::int64_t position_ = 0;
  std::string input_;
  std::exception_ptr read_failure_;
  double declared_ = 0;
  double extracted_ = 0;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  archive_entry* entry_ = nullptr;
  std::string name_;
  std::string output_ = std::string(1 << 16, '\0');
};

}  // namespace hack
