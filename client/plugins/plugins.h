#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// Arrow and the AWS SDK take longer to load than all else in hackctl, so each is behind a module in lib/hack
// that is opened on first use. Their functions throw std::runtime_error with the library's words.

namespace hack {

struct ParquetColumn {
  enum class Kind : std::uint8_t { kOther, kBytes, kText, kNumber, kNumberList };

  std::string name;  // with dots for what is nested, such as "image.bytes"; a list has its own name
  Kind kind = Kind::kOther;
};

// One column's values, from the first row on. It holds one page at a time.
class ParquetCursor {
 public:
  virtual ~ParquetCursor() = default;
  // The next row's value, which lasts until the next call. A number comes as text, and a null as nothing.
  virtual std::string_view Next() = 0;
  virtual std::span<const float> NextList() = 0;
};

// It must outlive its cursors.
class ParquetFile {
 public:
  // Fills the span from that offset of the file, or throws.
  using ReadAt = std::function<void(std::int64_t offset, std::span<char> into)>;

  virtual ~ParquetFile() = default;
  virtual std::int64_t row_count() const = 0;
  virtual const std::vector<ParquetColumn>& columns() const = 0;
  virtual std::string Metadata(const std::string& key) const = 0;  // empty if it has none
  virtual std::unique_ptr<ParquetCursor> Read(std::size_t column) const = 0;
};

std::unique_ptr<ParquetFile> OpenParquetFile(std::int64_t size, const ParquetFile::ReadAt& read);

// The store is sound, but will not give this one object.
class RefusedObject : public std::runtime_error {
 public:
  RefusedObject(const std::string& reason, bool is_absent)
      : std::runtime_error(reason), is_absent_(is_absent) {}
  bool is_absent() const { return is_absent_; }

 private:
  bool is_absent_;
};

struct ObjectPart {
  std::string bytes;
  std::int64_t object_size = 0;
  std::string version;
};

// One bucket of an S3-compatible store, reached with the usual AWS settings. Thread-safe.
class Bucket {
 public:
  virtual ~Bucket() = default;
  // Each key that starts with `prefix`, in order, for as long as `visit` returns true.
  virtual void List(const std::string& prefix,
                    const std::function<bool(const std::string& key)>& visit) const = 0;
  // Up to `length` bytes. With a `version`, it fails if the object has changed since.
  virtual ObjectPart Get(const std::string& key, std::int64_t offset, std::int64_t length,
                         const std::string& version) const = 0;
};

std::unique_ptr<Bucket> OpenBucket(const std::string& name);

}  // namespace hack

// What the modules export.
extern "C" hack::ParquetFile* HackOpenParquet(std::int64_t size, const hack::ParquetFile::ReadAt& read);
extern "C" hack::Bucket* HackOpenBucket(const char* name, const char* authorities);
