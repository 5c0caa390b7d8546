#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/errors/error.h"

namespace hack {

// Each may do all that the ones before it may.
enum class Role : std::uint8_t { kScore, kUser, kAdmin };
inline constexpr std::array<const char*, 3> kRoleNames{"score", "user", "admin"};

inline const char* NameOf(Role role) { return kRoleNames.at(static_cast<std::size_t>(role)); }
Role ParseRole(const std::string& name);

// What a token allows. An admin has every project and every import root.
struct Caller {
  std::string name;  // empty if the daemon asks for no tokens
  Role role = Role::kScore;
  std::vector<std::string> projects;
  std::vector<std::string> folders;  // those parts of the import roots that it may name

  bool Has(const std::string& project) const {
    return role == Role::kAdmin || std::ranges::count(projects, project) > 0;
  }
};

// The caller is known, and may not do this.
class Forbidden : public Error {
 public:
  explicit Forbidden(const std::string& message) : Error(ErrorCode::kDenied, message) {}
};

}  // namespace hack
