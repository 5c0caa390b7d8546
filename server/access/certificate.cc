#include "server/access/certificate.h"

#include <fmt/ranges.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <memory>
#include <regex>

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

}  // namespace hack
