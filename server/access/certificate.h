#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

struct ssl_ctx_st;

namespace hack {

// All in PEM.
struct TlsIdentity {
  std::string certificate;  // with its chain
  std::string key;
  std::string client_authorities;  // if there are any, a client needs a certificate from one of them
};

inline constexpr int kCertificateDays = 825;  // the longest that Apple's systems accept

// Self-signed, for these host names and IP addresses. Throws Error for one that is neither.
TlsIdentity MakeIdentity(const std::vector<std::string>& hosts, int days = kCertificateDays);

// The one in this file, for `name`. It is made at the first call, and does not expire.
TlsIdentity KeptIdentity(const std::filesystem::path& file, const std::string& name);

// `client_authorities` may be empty. Throws Error that names a file which gRPC could not use.
TlsIdentity LoadIdentity(const std::filesystem::path& certificate, const std::filesystem::path& key,
                         const std::filesystem::path& client_authorities);

// The host names and IP addresses that it was made out for. A name may begin with "*.".
std::vector<std::string> NamesOf(const TlsIdentity& identity);

// For a server that speaks TLS through OpenSSL itself. Throws Error if OpenSSL refuses the identity.
std::shared_ptr<ssl_ctx_st> ServerContextFor(const TlsIdentity& identity);

}  // namespace hack
