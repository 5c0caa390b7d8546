#pragma once

#include <gmock/gmock.h>

#include <string>

#include "core/errors/error.h"

namespace hack {

// Matches a function that throws an Error whose message holds `words`.
inline auto ThrowsError(const std::string& words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

}  // namespace hack
