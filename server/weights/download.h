#pragma once

#include <functional>
#include <string>

namespace hack {

// Called now and then with the share done. Returning false stops the download.
using DownloadProgress = std::function<bool(double)>;

// Follows redirects, and honours the proxy variables and SSL_CERT_FILE. It tries again, some times, if the
// server is busy or failing, or breaks off. A `token` goes to the URL's own host alone. Throws Error with the
// cause.
std::string Download(const std::string& url, const std::string& token, const DownloadProgress& progress);

}  // namespace hack
