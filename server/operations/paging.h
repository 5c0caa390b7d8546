#pragma once

#include <algorithm>
#include <string>

#include "core/errors/error.h"
#include "server/store/records.h"

namespace hack {

// Fills `out` with the page that `request` asks for, and returns the next one's token.
//
// `fetch(Page)` gives records, and `convert` makes a message of one. `scope` is the id of what is listed,
// so that a listing cannot run on into a version that was added meanwhile.
std::string FillPage(const auto& request, std::int64_t scope, auto* out, const auto& fetch,
                     const auto& convert) {
  constexpr std::int64_t kUsualSize = 1000;
  constexpr std::int64_t kLargestSize = 10'000;
  constexpr std::size_t kMostBytes = 2 << 20;  // well inside what a gRPC client accepts by default
  if (request.page_size() < 0) throw Error(ErrorCode::kInvalid, "the page size is negative");
  const std::int64_t size =
      request.page_size() == 0 ? kUsualSize : std::min<std::int64_t>(request.page_size(), kLargestSize);
  const std::string prefix = std::to_string(scope) + "-";
  const std::string_view token = request.page_token();
  const std::int64_t after =
      token.starts_with(prefix) ? ParsePositive(token.substr(prefix.size())).value_or(0) : 0;
  if (!token.empty() && after == 0) {
    throw Error(ErrorCode::kInvalid,
                "the page token is from another listing, or another version; list NAME@VERSION");
  }

  std::size_t bytes = 0;
  std::int64_t last = 0;
  for (const auto& record : fetch(Page{after, size + 1})) {
    if (out->size() == size || bytes > kMostBytes) return prefix + std::to_string(last);
    bytes += (*out->Add() = convert(record)).ByteSizeLong();
    last = record.id;
  }
  return "";
}

}  // namespace hack
