#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/errors/error.h"

namespace hack {

// Called now and then with the share done. Returning false stops the download.
using DownloadProgress = std::function<bool(double)>;

class DownloadError : public Error {
 public:
  DownloadError(const std::string& message, long status, bool is_from_hub)
      : Error(ErrorCode::kConflict, message), status_(status), is_from_hub_(is_from_hub) {}

  // Whether the hub gave its own code for the error, as a proxy on the way does not.
  bool is_from_hub() const { return is_from_hub_; }
  long status() const { return status_; }  // HTTP's, or 0
  bool IsRefusal() const { return status_ == 401 || status_ == 403 || status_ == 404; }

 private:
  long status_;
  bool is_from_hub_;
};

// Follows redirects, and honours the proxy variables and SSL_CERT_FILE. It tries again, some times, if the
// server is busy or failing, or breaks off. A `token` goes to the URL's own host alone. Throws DownloadError.
std::string Download(const std::string& url, const std::string& token, std::int64_t most_bytes,
                     const DownloadProgress& progress);

// By their names in lower case.
using Headers = std::map<std::string, std::string>;

// Likewise, but it asks only for the headers, and returns those of each answer on the way.
std::vector<Headers> AskForHeaders(const std::string& url, const std::string& token,
                                   const DownloadProgress& progress);

}  // namespace hack
