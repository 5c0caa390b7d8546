// The objects under one prefix of an S3 bucket.

#include <algorithm>
#include <map>

#include "client/errors/broken_source.h"
#include "client/plugins/plugins.h"
#include "client/volumes/image_file.h"
#include "client/volumes/volume.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

constexpr std::string_view kScheme = "s3://";
constexpr std::int64_t kObjectBlockBytes = 8 << 20;

// Turns the store's failures into ours. What the caller's own functions throw passes.
auto AskingStore(const std::filesystem::path& name, const auto& ask) {
  try {
    return ask();
  } catch (const Failure&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw BrokenSource(name, std::string("cannot be read: ") + error.what());
  }
}

// Making a client looks for credentials, which can take a request of its own.
std::shared_ptr<const Bucket> BucketNamed(const std::string& name) {
  static auto& buckets =
      *new std::map<std::string, std::shared_ptr<const Bucket>>;  // the SDK is never shut down
  auto& bucket = buckets[name];
  if (!bucket) bucket = OpenBucket(name);
  return bucket;
}

class StoredObject : public SourceFile {
 public:
  StoredObject(std::filesystem::path name, std::shared_ptr<const Bucket> bucket, std::string key,
               ObjectPart head)
      : SourceFile(std::move(name), head.object_size),
        bucket_(std::move(bucket)),
        key_(std::move(key)),
        head_(std::move(head)) {}

  std::int64_t BlockBytes() const override { return kObjectBlockBytes; }

  void ReadAt(std::int64_t offset, std::span<char> into) const override {
    if (offset + std::ssize(into) <= std::ssize(head_.bytes))
      return static_cast<void>(head_.bytes.copy(into.data(), into.size(), offset));
    AskingStore(name(), [&] {
      bucket_->Get(key_, offset, std::ssize(into), head_.version).bytes.copy(into.data(), into.size());
    });
  }

 private:
  std::shared_ptr<const Bucket> bucket_;
  std::string key_;
  ObjectPart head_;
};

class BucketPrefix : public Volume {
 public:
  BucketPrefix(const std::filesystem::path& address, const VolumeOptions& options)
      : Volume(address), options_(options) {
    const std::string rest = (address / "").string().substr(kScheme.size());
    if (rest.empty() || rest.starts_with('/'))
      throw BrokenSource(address, "names no bucket; expected s3://BUCKET/PREFIX");
    bucket_ = AskingStore(address, [&] { return BucketNamed(rest.substr(0, rest.find('/'))); });
    prefix_ = rest.substr(rest.find('/') + 1);
  }

  void List(const Filter& wanted, const Found& found) override {
    bool has_any = false;
    AskingStore(name(), [&] {
      bucket_->List(prefix_, [&](const std::string& key) {
        const std::string path = key.substr(std::min(prefix_.size(), key.size()));
        has_any = true;
        if (!path.empty() && !IsLitter(path) && wanted(path)) found(path, "");
        return true;
      });
    });
    if (!has_any) throw BrokenSource(name(), "is neither an object nor the prefix of any");
  }

  void Attach(const std::string& path, v1::Input& input) override {
    AskingStore(name() / path, [&] {
      try {
        ObjectPart part =
            bucket_->Get(KeyOf(path), 0, std::min(kObjectBlockBytes, options_.max_file_bytes), "");
        if (part.object_size > options_.max_file_bytes)
          return input.set_unreadable(TooLarge(part.object_size, options_.max_file_bytes));
        if (const std::int64_t rest = part.object_size - std::ssize(part.bytes); rest > 0)
          part.bytes += bucket_->Get(KeyOf(path), std::ssize(part.bytes), rest, part.version).bytes;
        input.set_file(std::move(part.bytes));
      } catch (const RefusedObject& refusal) {
        input.set_unreadable(refusal.is_absent()
                                 ? "there is no such file"
                                 : ToWire(std::string("the object cannot be read: ") + refusal.what()));
      }
    });
  }

  SharedFile Open(const std::string& path) override {
    constexpr std::int64_t kHeadBytes = 64 << 10;
    return AskingStore(name() / path, [&]() -> SharedFile {
      try {
        return std::make_shared<StoredObject>(name() / path, bucket_, KeyOf(path),
                                              bucket_->Get(KeyOf(path), 0, kHeadBytes, ""));
      } catch (const RefusedObject& refusal) {
        if (refusal.is_absent()) return nullptr;
        throw;
      }
    });
  }

  int ParallelReads() const override { return 12; }

 private:
  // A table's paths may lead up from its own prefix.
  std::string KeyOf(const std::string& path) const {
    return path.find("../") == std::string::npos
               ? prefix_ + path
               : std::filesystem::path(prefix_ + path).lexically_normal().string();
  }

  VolumeOptions options_;
  std::shared_ptr<const Bucket> bucket_;
  std::string prefix_;  // empty, or ends in a slash
};

}  // namespace

bool IsInBucket(const std::filesystem::path& path) { return path.native().starts_with(kScheme); }

std::unique_ptr<Volume> OpenPrefix(const std::filesystem::path& address, const VolumeOptions& options) {
  return std::make_unique<BucketPrefix>(address, options);
}

}  // namespace hack
