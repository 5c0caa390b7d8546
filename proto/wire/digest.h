#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace hack {

using Digest = std::array<std::uint8_t, 32>;

Digest Sha256(std::string_view bytes);

// 128 bits from the system's secure generator, as hexadecimal.
std::string RandomToken();

}  // namespace hack
