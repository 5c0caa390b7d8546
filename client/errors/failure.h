#pragma once

#include <stdexcept>

namespace hack {

// Ends a command with exit status 1. The message is wire text (see proto/wire/text.h), written for users.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Ends it with exit status 2.
class WrongUsage : public Failure {
 public:
  using Failure::Failure;
};

}  // namespace hack
