#include "server/access/certificate.h"

#include <arpa/inet.h>
#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <memory>
#include <regex>
#include <utility>

#include "core/errors/error.h"
#include "proto/wire/digest.h"
#include "server/access/secret_file.h"

namespace hack {
namespace {

template <typename Object, typename Result>
auto Owned(Object* object, Result (*release)(Object*)) {
  return std::unique_ptr<Object, Result (*)(Object*)>(object, release);
}

void RequireOpenSsl(bool holds, const std::string& fault = "OpenSSL cannot make a certificate") {
  if (!holds) throw Error(ErrorCode::kInvalid, fault);
}

std::string AlternativeName(const std::string& host) {
  if (Owned(a2i_IPADDRESS(host.c_str()), ASN1_OCTET_STRING_free)) return "IP:" + host;
  RequireOpenSsl(std::regex_match(host, std::regex(R"((\*\.)?[\w.-]+)")),
                 fmt::format("'{}' is not a host name or an IP address; leave any port out", host));
  return "DNS:" + host;
}

std::string Written(const auto& write) {
  const auto buffer = Owned(BIO_new(BIO_s_mem()), BIO_free);
  RequireOpenSsl(write(buffer.get()) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(buffer.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

auto InputOf(const std::string& text) {
  return Owned(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
}

auto FirstCertificate(const std::string& text, const std::filesystem::path& file) {
  auto certificate = Owned(PEM_read_bio_X509(InputOf(text).get(), nullptr, nullptr, nullptr), X509_free);
  RequireOpenSsl(certificate != nullptr, file.string() + " holds no certificate in PEM");
  return certificate;
}

void ForEachCertificate(const std::string& text, const auto& visit) {
  const auto input = InputOf(text);
  while (const auto certificate = Owned(PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr), X509_free))
    visit(certificate.get());
  ERR_clear_error();  // the end of the text counts as one
}

}  // namespace

TlsIdentity MakeIdentity(const std::vector<std::string>& hosts, int days) {
  std::vector<std::string> names(hosts.size());
  std::ranges::transform(hosts, names.begin(), AlternativeName);
  const auto key = Owned(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const auto owner = Owned(X509_new(), X509_free);
  X509* const certificate = owner.get();
  RequireOpenSsl(key && owner);
  const std::string title =
      "hackd " + RandomToken();  // clients tell the certificates that they trust apart by it
  X509_NAME* const subject = X509_get_subject_name(certificate);
  X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(title.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, subject);
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
  X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr);  // for clocks that lag
  X509_time_adj_ex(X509_getm_notAfter(certificate), days - 1, 0, nullptr);
  X509_set_pubkey(certificate, key.get());
  for (const auto& [extension_id, value] :
       {std::pair{NID_subject_alt_name, fmt::to_string(fmt::join(names, ","))},
        {NID_basic_constraints, "critical,CA:FALSE"},
        {NID_ext_key_usage, "serverAuth,clientAuth"}}) {
    const auto extension =
        Owned(X509V3_EXT_conf_nid(nullptr, nullptr, extension_id, value.c_str()), X509_EXTENSION_free);
    RequireOpenSsl(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  RequireOpenSsl(X509_sign(certificate, key.get(), EVP_sha256()) > 0);
  return {Written([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }), Written([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

TlsIdentity KeptIdentity(const std::filesystem::path& file, const std::string& name) {
  if (!exists(file)) {
    const TlsIdentity made = MakeIdentity({name}, 100 * 365);
    WriteSecret(file, made.certificate + made.key);
  }
  TlsIdentity identity = LoadIdentity(file, file, {});
  // Others are given the certificate, so the key must not come with it.
  const auto certificate = FirstCertificate(identity.certificate, file);
  identity.certificate = Written([&](BIO* out) { return PEM_write_bio_X509(out, certificate.get()); });
  return identity;
}

TlsIdentity LoadIdentity(const std::filesystem::path& certificate, const std::filesystem::path& key,
                         const std::filesystem::path& client_authorities) {
  TlsIdentity identity{ReadSecret(certificate), ReadSecret(key)};
  const auto own = FirstCertificate(identity.certificate, certificate);
  std::string no_password;
  const auto secret =
      Owned(PEM_read_bio_PrivateKey(InputOf(identity.key).get(), nullptr, nullptr, no_password.data()),
            EVP_PKEY_free);
  RequireOpenSsl(secret != nullptr,
                 key.string() + " holds no private key in PEM, or one that needs a password");
  RequireOpenSsl(X509_check_private_key(own.get(), secret.get()) == 1,
                 fmt::format("{} is not the key of {}", key.string(), certificate.string()));
  RequireOpenSsl(X509_cmp_current_time(X509_get0_notAfter(own.get())) > 0,
                 certificate.string() + " has expired");
  if (client_authorities.empty()) return identity;
  identity.client_authorities = ReadSecret(client_authorities);
  FirstCertificate(identity.client_authorities, client_authorities);
  return identity;
}

std::vector<std::string> NamesOf(const TlsIdentity& identity) {
  const auto certificate = FirstCertificate(identity.certificate, "--tls-cert");
  const auto listed = Owned(static_cast<GENERAL_NAMES*>(
                                X509_get_ext_d2i(certificate.get(), NID_subject_alt_name, nullptr, nullptr)),
                            GENERAL_NAMES_free);
  std::vector<std::string> names;
  for (int i = 0; i < sk_GENERAL_NAME_num(listed.get()); ++i) {
    int type = 0;
    const auto* const value = static_cast<const ASN1_STRING*>(
        GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(listed.get(), i), &type));
    if (type != GEN_DNS && type != GEN_IPADD) continue;
    const std::string bytes(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)),
                            ASN1_STRING_length(value));
    std::array<char, INET6_ADDRSTRLEN> address{};
    if (type == GEN_DNS) {
      names.push_back(bytes);
    } else if (bytes.size() == sizeof(in_addr) || bytes.size() == sizeof(in6_addr)) {
      names.emplace_back(inet_ntop(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, bytes.data(),
                                   address.data(), address.size()));
    }
  }
  return names;
}

std::shared_ptr<ssl_ctx_st> ServerContextFor(const TlsIdentity& identity) {
  const auto require = [](bool holds) {
    RequireOpenSsl(holds, "OpenSSL cannot serve with that certificate");
  };
  std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const context = owner.get();
  require(context != nullptr && SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  bool is_own = true;
  ForEachCertificate(identity.certificate, [&](X509* certificate) {
    require(std::exchange(is_own, false) ? SSL_CTX_use_certificate(context, certificate) == 1
                                         : SSL_CTX_add1_chain_cert(context, certificate) == 1);
  });
  const auto key =
      Owned(PEM_read_bio_PrivateKey(InputOf(identity.key).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  require(key && SSL_CTX_use_PrivateKey(context, key.get()) == 1);
  if (identity.client_authorities.empty()) return owner;

  ForEachCertificate(identity.client_authorities, [&](X509* authority) {
    require(X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority) == 1 &&
            SSL_CTX_add_client_CA(context, authority) == 1);
  });
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // Without a name, OpenSSL fails a client that has a certificate and resumes its session, as browsers do.
  constexpr std::array<unsigned char, 4> kName{'h', 'a', 'c', 'k'};
  require(SSL_CTX_set_session_id_context(context, kName.data(), kName.size()) == 1);
  return owner;
}

}  // namespace hack
