#pragma once

#include <filesystem>
#include <string>

namespace hack {

// How to reach a daemon, and what to show it. Empty stands for "none".
struct Route {
  std::string address;  // empty for the private daemon, which needs none of the rest
  bool tls = false;     // the three files below imply it
  std::filesystem::path authorities;
  std::filesystem::path certificate;
  std::filesystem::path key;
  std::filesystem::path token_file;  // without it, HACK_TOKEN
  bool insecure = false;             // a token may cross the network without TLS
  double retry_seconds = 120;

  bool UsesTls() const { return tls || !authorities.empty() || !certificate.empty(); }
};

}  // namespace hack
