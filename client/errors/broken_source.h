#pragma once

#include <filesystem>
#include <string_view>

#include "client/errors/failure.h"
#include "proto/wire/text.h"

namespace hack {

// The source as a whole cannot be read. Its message is the quoted path, then `fault`.
class BrokenSource : public Failure {
 public:
  BrokenSource(const std::filesystem::path& path, std::string_view fault)
      : Failure(ToWire(("'" + path.string() + "' ").append(fault))) {}
};

}  // namespace hack
