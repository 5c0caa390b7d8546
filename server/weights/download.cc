#include "server/weights/download.h"

#include <curl/curl.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "core/errors/error.h"

namespace hack {
namespace {

constexpr curl_off_t kMostBytes = 1 << 30;
constexpr long kStallSeconds = 30;

std::size_t ReceivePart(char* bytes, std::size_t /*one*/, std::size_t count, void* body) {
  static_cast<std::string*>(body)->append(bytes, count);
  return count;
}

int Report(void* progress, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  const double fraction = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 0;
  return (*static_cast<const DownloadProgress*>(progress))(fraction) ? 0 : 1;
}

}  // namespace

std::string Download(const std::string& url, const DownloadProgress& progress) {
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
  CURL* const curl = owner.get();
  std::string body;
  std::array<char, CURL_ERROR_SIZE> cause{};
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "hackd/" HACK_VERSION);
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, kMostBytes);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kStallSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, ReceivePart);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, Report);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &progress);
  // libcurl looks for its authorities where it was first installed, so a tree that can be moved has a copy.
  const std::filesystem::path bundled =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../lib/hack/cacert.pem";
  if (exists(bundled)) curl_easy_setopt(curl, CURLOPT_CAINFO, bundled.c_str());
  if (const char* const certificates = std::getenv("SSL_CERT_FILE"))
    curl_easy_setopt(curl, CURLOPT_CAINFO, certificates);
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    throw Error(ErrorCode::kConflict, "cannot download " + url + ": " +
                                          (cause[0] != '\0' ? cause.data() : curl_easy_strerror(code)));
  }
  return body;
}

}  // namespace hack
