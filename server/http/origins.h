#pragma once

#include <string>
#include <vector>

#include "server/http/exchange.h"

namespace hack::http {

// Keeps other sites' pages out. A browser will send their requests to any address that its user can reach,
// loopback included. Each check throws Forbidden.
class OriginGuard {
 public:
  // `hosts` are the names that the daemon answers to, beside those of loopback and the address that a caller
  // reached. One may begin with "*.", which stands for one label.
  OriginGuard(const std::vector<std::string>& hosts, bool has_tls);

  // A site can point its own name at this machine, and the browser then takes the daemon for that site.
  void RequireOwnHost(const Request& request) const;
  // Passes the app's own requests, an address that was typed, and programs other than browsers.
  void RequireOwnOrigin(const Request& request) const;

 private:
  std::vector<std::string> hosts_;  // in lower case, and with no brackets
  bool has_tls_;
};

// Whether a browser is opening the address as a whole page, which the site that linked to it cannot read.
bool IsNavigation(const Request& request);

}  // namespace hack::http
