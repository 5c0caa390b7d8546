#pragma once

#include "core/errors/error.h"

namespace hack {

// A refusal that passes by itself: the call did nothing, and is worth making again shortly.
class Busy : public Error {
 public:
  explicit Busy(const std::string& message) : Error(ErrorCode::kExhausted, message) {}
};

}  // namespace hack
