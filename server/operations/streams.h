#pragma once

#include <functional>
#include <string_view>

#include "core/errors/error.h"

namespace hack {

// Reads the caller's next request, and returns false when there is none.
template <typename Request>
using RequestStream = std::function<bool(Request&)>;

// Sends the caller one more response, and returns false if it has gone.
template <typename Response>
using ResponseStream = std::function<bool(const Response&)>;

// Throws if the caller has gone, which ends the work for it.
template <typename Response>
void Send(const ResponseStream<Response>& responses, const Response& response) {
  if (!responses(response)) throw Error(ErrorCode::kStopping, "the call was cancelled");
}

// A sink that sends a file's bytes as the `part` of as many responses as it takes.
template <typename Response>
std::function<void(std::string_view)> InParts(const ResponseStream<Response>& responses) {
  return [responses](std::string_view bytes) {
    constexpr std::size_t kPartBytes = 1 << 20;
    Response response;
    for (std::size_t begin = 0; begin < bytes.size(); begin += kPartBytes) {
      response.set_part(bytes.substr(begin, kPartBytes));
      Send(responses, response);
    }
  };
}

}  // namespace hack
