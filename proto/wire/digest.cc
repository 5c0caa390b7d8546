#include "proto/wire/digest.h"

#include <fmt/ranges.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <stdexcept>

namespace hack {

Digest Sha256(std::string_view bytes) {
  Digest digest;
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return digest;
}

std::string RandomToken() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1)
    throw std::runtime_error("the system has no random numbers");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace hack
