#include "client/connection/channel.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "client/errors/failure.h"
#include "proto/wire/address.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

std::string TextOf(const std::filesystem::path& path) {
  const std::ifstream file(path);
  if (!file) throw Failure(fmt::format("cannot read '{}': {}", ToWire(path.string()), std::strerror(errno)));
  return (std::ostringstream() << file.rdbuf()).str();
}

std::string PemOf(const std::filesystem::path& path, std::string_view label) {
  if (path.empty()) return "";
  std::string text = TextOf(path);
  if (text.find(fmt::format("{}-----", label)) == std::string::npos)
    throw Failure(
        fmt::format("'{}' holds no {} in PEM", ToWire(path.string()), absl::AsciiStrToLower(label)));
  return text;
}

std::shared_ptr<grpc::ChannelCredentials> CredentialsFor(const Route& route) {
  if (!route.UsesTls()) return grpc::InsecureChannelCredentials();
  return grpc::SslCredentials({.pem_root_certs = PemOf(route.authorities, "CERTIFICATE"),
                               .pem_private_key = PemOf(route.key, "PRIVATE KEY"),
                               .pem_cert_chain = PemOf(route.certificate, "CERTIFICATE")});
}

}  // namespace

std::string TokenOf(const Route& route) {
  const char* const variable = std::getenv("HACK_TOKEN");
  std::string token =
      route.token_file.empty() ? (variable != nullptr ? variable : "") : TextOf(route.token_file);
  absl::StripAsciiWhitespace(&token);
  if (token.empty() && route.token_file.empty()) return "";
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    throw Failure(fmt::format("{} does not hold a token, which is one word such as hack_3fa9...",
                              route.token_file.empty() ? "HACK_TOKEN" : ToWire(route.token_file.string())));
  }
  if (!route.UsesTls() && !IsLocal(route.address) && !route.insecure)
    throw Failure(
        "the token would cross the network unencrypted; give --tls-ca or --tls, or else --insecure");
  return token;
}

std::shared_ptr<grpc::Channel> OpenChannel(const Route& route) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Clusters set http_proxy for downloads, and such proxies do not lead to the daemon.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A new channel tries at once, without the back-off of an earlier one to the same address.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Notices a daemon whose machine has gone, during a long watch.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  // Finds a restarted daemon soon.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  return grpc::CreateCustomChannel(route.address, CredentialsFor(route), arguments);
}

}  // namespace hack
