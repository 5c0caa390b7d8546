#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace hack {

enum class ErrorCode : std::uint8_t {
  kInvalid,    // the request is wrong, whatever the state
  kNotFound,   // it names something that is not there
  kConflict,   // it is sound, but not in the present state
  kExhausted,  // it is past a limit
  kDenied,     // the caller has no valid credential
  kCorrupt,    // stored data is damaged
  kStopping,   // the daemon is shutting down
};

// The one exception that core/ and server/ throw on purpose. Its message is written for users.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace hack
