#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "proto/wire/digest.h"
#include "server/access/caller.h"

// A token file has one JSON object a line, with the token's SHA-256 and what it allows. A token has 256
// random bits, so a slower hash would add nothing.

namespace hack {

// These throw Error for a malformed caller, or a name that is taken or unknown. Each change replaces
// the file in one step.
std::string AddToken(const std::filesystem::path& file, const Caller& caller);  // returns the token
void RevokeToken(const std::filesystem::path& file, const std::string& name);
std::vector<Caller> ListTokens(const std::filesystem::path& file);

// A daemon's view of the file, which follows each change from the next call on. A line that cannot be read
// gives no token, and nor does such a file. Thread-safe.
class TokenFile {
 public:
  // With no path, everybody is an admin. Throws Error for a file that cannot be read.
  explicit TokenFile(std::filesystem::path file);

  // Throws Error for an empty or unknown token.
  std::shared_ptr<const Caller> Identify(std::string_view token);

  struct Entry {
    Digest hash{};
    std::shared_ptr<const Caller> caller;
  };

 private:
  void Refresh();

  const std::filesystem::path file_;
  std::mutex mutex_;  // guards the two below
  std::vector<std::int64_t> stamp_;
  std::vector<Entry> entries_;
};

}  // namespace hack
