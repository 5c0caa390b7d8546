#pragma once

#include <absl/status/status.h>

#include <functional>
#include <string>

namespace hack {

// How a call ended. The codes are the canonical ones, which gRPC shares and which each have an HTTP status.
struct Reply {
  absl::StatusCode code = absl::StatusCode::kOk;
  std::string message;
  bool is_worth_retrying = false;  // the call did nothing, and the refusal passes by itself
  std::string request_id;          // under which the call was logged
};

// Runs `body`, and turns what it throws into the reply that fits.
Reply Attempt(const std::function<void()>& body);

}  // namespace hack
