#include "server/inputs/embedding.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "core/errors/error.h"

namespace hack {
namespace {

constexpr std::string_view kMark = "\x89hackvec";
constexpr float kLargest = 1e15F;  // squared distances must fit in float32

}  // namespace

std::string EmbeddingAsFile(std::span<const float> values) {
  return std::string(kMark).append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

bool IsEmbedding(std::string_view file) { return file.starts_with(kMark); }

std::string_view ValuesOfEmbedding(std::string_view file) {
  const std::string_view bytes = file.substr(kMark.size());
  if (bytes.empty() || bytes.size() % sizeof(float) != 0)
    throw Error(ErrorCode::kInvalid, "the embedding is empty");
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &bytes[at], sizeof(value));
    if (std::abs(value) <= kLargest) continue;
    const char* const fault = std::isnan(value) ? "NaN" : "infinite or too large";
    throw Error(ErrorCode::kInvalid,
                fmt::format("value {} of the embedding is {}", at / sizeof(float), fault));
  }
  return bytes;
}

}  // namespace hack
