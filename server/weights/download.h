#pragma once

#include <functional>
#include <string>

namespace hack {

// Called now and then with the share done. Returning false stops the download.
using DownloadProgress = std::function<bool(double)>;

// Follows redirects, and honours the proxy variables and SSL_CERT_FILE. Throws Error with the cause.
std::string Download(const std::string& url, const DownloadProgress& progress);

}  // namespace hack
