#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

#include "server/http/exchange.h"
#include "server/operations/reply.h"

// Messages and errors as JSON.

namespace hack::http {

inline constexpr const char* kJsonType = "application/json";
inline constexpr const char* kJsonLinesType = "application/x-ndjson";

// One line, with its end.
std::string JsonOf(const google::protobuf::Message& message);
// Throws Error for text that is not such a message.
void ParseJson(std::string_view text, google::protobuf::Message& message);

// For a reply that is not OK. `status` takes the place of the one that its code has.
Response ErrorResponse(const Reply& reply, int status = 0);

}  // namespace hack::http
