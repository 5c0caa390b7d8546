#include "server/http/body.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/errors/error.h"
#include "server/http/json.h"

namespace hack::http {
namespace {

constexpr std::size_t kMostParts = 10'100;       // as many images as a request may have, and its fields
constexpr std::int64_t kMostReserved = 8 << 20;  // on the client's word alone

}  // namespace

std::vector<Part> ReceiveParts(const Request& request, std::int64_t most_bytes, std::string_view advice) {
  const auto require_within_limit = [&](std::int64_t bytes) {
    if (bytes <= most_bytes) return;
    throw Error(ErrorCode::kExhausted,
                fmt::format("the body is past the limit of {} bytes{}", most_bytes, advice));
  };
  std::int64_t announced = 0;
  if (absl::SimpleAtoi(request.header("Content-Length"), &announced)) require_within_limit(announced);
  if (const std::string encoding = request.header("Content-Encoding"); !encoding.empty())
    throw Error(ErrorCode::kInvalid,
                fmt::format("the body cannot have a Content-Encoding, but has '{}'", encoding));

  std::vector<Part> parts;
  if (!request.is_form)
    parts.emplace_back().bytes.reserve(std::clamp<std::int64_t>(announced, 0, kMostReserved));
  std::int64_t received = 0;
  const auto begin_part = [&](FormPart header) {
    if (parts.size() <= kMostParts) parts.push_back({std::move(header)});
  };
  const bool is_whole = request.receive(most_bytes, begin_part, [&](std::string_view bytes) {
    received += std::ssize(bytes);
    if (received > most_bytes || parts.empty()) return false;
    parts.back().bytes += bytes;
    return true;
  });
  require_within_limit(received);
  if (parts.size() > kMostParts) throw Error(ErrorCode::kInvalid, "a form holds at most 10,000 files");
  if (!is_whole) {
    throw Error(ErrorCode::kInvalid,
                request.is_form ? "the multipart form is malformed, or cut short" : "the body is cut short");
  }
  return parts;
}

bool IsJson(const Request& request, std::string_view body) {
  const std::string type = request.header("Content-Type");
  if (absl::StartsWithIgnoreCase(type, kJsonType)) return true;
  const std::string_view text = absl::StripAsciiWhitespace(body);
  return text.starts_with('{') && text.ends_with('}') && !absl::StartsWithIgnoreCase(type, "image/") &&
         !absl::StartsWithIgnoreCase(type, "application/octet-stream");
}

}  // namespace hack::http
