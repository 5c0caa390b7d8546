#include "server/http/origins.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include "proto/wire/address.h"
#include "server/access/caller.h"

namespace hack::http {
namespace {

std::string Canonical(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.ends_with('.')) host.remove_suffix(1);
  return absl::AsciiStrToLower(host);
}

// The port does not count, since tunnels and containers change it.
std::string_view WithoutPort(std::string_view authority) {
  const std::size_t colon = authority.find_last_not_of("0123456789");
  return colon != std::string_view::npos && authority[colon] == ':' ? authority.substr(0, colon) : authority;
}

bool Covers(std::string_view pattern, std::string_view host) {
  const std::size_t dot = host.find('.');
  if (pattern.starts_with("*."))
    return dot != std::string_view::npos && host.substr(dot) == pattern.substr(1);
  return pattern == host;
}

}  // namespace

OriginGuard::OriginGuard(const std::vector<std::string>& hosts, bool has_tls) : has_tls_(has_tls) {
  for (const std::string& host : hosts) hosts_.push_back(Canonical(host));
}

void OriginGuard::RequireOwnHost(const Request& request) const {
  const std::string host = Canonical(WithoutPort(request.header("Host")));
  if (host.empty()) throw Forbidden("the request has no Host header");
  const bool is_loopback = host == "::1" || (host.find(':') == std::string::npos && IsLocal(host));
  if (is_loopback || host == request.local_host ||
      std::ranges::any_of(hosts_, [&](const std::string& own) { return Covers(own, host); }))
    return;
  throw Forbidden(
      fmt::format("this daemon does not answer to the name '{}'; if that is one of its names, add it with "
                  "hackd --http-host",
                  host));
}

// Browsers send Sec-Fetch-Site only to loopback and over TLS, and Origin only with what can act or be read.
void OriginGuard::RequireOwnOrigin(const Request& request) const {
  const std::string site = request.header("Sec-Fetch-Site");
  const std::string origin = request.header("Origin");
  const auto has_scheme = [&](const char* scheme) {
    return absl::EqualsIgnoreCase(origin, scheme + request.header("Host"));
  };
  // A proxy may have taken the TLS off.
  const bool is_own = origin.empty() || has_scheme("https://") || (!has_tls_ && has_scheme("http://"));
  if (is_own && (site.empty() || site == "same-origin" || site == "none")) return;
  throw Forbidden("a web page of another origin may not call this daemon");
}

bool IsNavigation(const Request& request) {
  return request.method == "GET" && request.header("Sec-Fetch-Mode") == "navigate" &&
         request.header("Sec-Fetch-Dest") == "document";
}

}  // namespace hack::http
