#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "core/errors/error.h"
#include "proto/wire/digest.h"

// The framing of a model file, which docs/storage.md describes: a heading, then checked records.

namespace hack {

using ByteSink = std::function<void(std::string_view)>;
// Gives the next bytes, or nothing at the end.
using ByteSource = std::function<std::optional<std::string>()>;

Error BadModelFile(std::string_view fault);

class RecordWriter {
 public:
  explicit RecordWriter(ByteSink sink);
  void Write(const nlohmann::json& record);

 private:
  ByteSink sink_;
  Digest chain_;
};

// Enough for any model within the default limits.
inline constexpr std::int64_t kLargestRecord = 256 << 20;

// Throws Error for a file that is no model file, or is from a newer version, damaged or cut short.
class RecordReader {
 public:
  explicit RecordReader(ByteSource source, std::int64_t largest_record = kLargestRecord);
  nlohmann::json Read();
  void ExpectEnd();

 private:
  bool Fill(std::size_t count);
  std::string Take(std::size_t count);

  ByteSource source_;
  std::int64_t largest_record_;
  std::string buffer_;
  Digest chain_{};
};

}  // namespace hack
