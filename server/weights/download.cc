#include "server/weights/download.h"

#include <absl/strings/ascii.h>
#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <thread>

namespace hack {
namespace {

constexpr long kStallSeconds = 30;
constexpr int kMostRetries = 5;
constexpr curl_off_t kLongestPause = 300;  // in seconds

std::size_t ReceivePart(char* bytes, std::size_t /*one*/, std::size_t count, void* body) {
  static_cast<std::string*>(body)->append(bytes, count);
  return count;
}

int Report(void* progress, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  const double fraction = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 0;
  return (*static_cast<const DownloadProgress*>(progress))(fraction) ? 0 : 1;
}

bool MayPass(CURL* curl, CURLcode code) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (code == CURLE_HTTP_RETURNED_ERROR) return status == 429 || status / 100 == 5;
  return code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING ||
         code == CURLE_HTTP2_STREAM || (code == CURLE_OPERATION_TIMEDOUT && status != 0);
}

// For as long as the server asks, or else twice as long as the last time. Returns false if it is stopped.
bool Pause(CURL* curl, int attempt, const DownloadProgress& progress) {
  curl_off_t asked = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &asked);
  const std::chrono::seconds pause(asked > 0 ? std::min(asked, kLongestPause) : 1 << attempt);
  for (const auto end = std::chrono::steady_clock::now() + pause; std::chrono::steady_clock::now() < end;
       std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    if (!progress(0)) return false;
  }
  return true;
}

using CurlHandle = std::unique_ptr<CURL, void (*)(CURL*)>;

std::string Perform(CURL* curl, const std::string& url, const std::string& token,
                    const DownloadProgress& progress) {
  std::string body;
  thread_local std::array<char, CURL_ERROR_SIZE> cause{};  // it must outlast the handle
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "hackd/" HACK_VERSION);
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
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
  if (!token.empty()) {  // libcurl drops it at a redirect to another host, port or scheme
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token.c_str());
  }
  for (int attempt = 0;; ++attempt) {
    body.clear();
    const CURLcode code = curl_easy_perform(curl);
    if (code == CURLE_OK) return body;
    if (attempt == kMostRetries || !MayPass(curl, code) || !Pause(curl, attempt, progress)) {
      long status = 0;
      curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
      curl_header* own_code = nullptr;
      throw DownloadError(
          "cannot download " + url + ": " + (cause[0] != '\0' ? cause.data() : curl_easy_strerror(code)),
          status, curl_easy_header(curl, "x-error-code", 0, CURLH_HEADER, -1, &own_code) == CURLHE_OK);
    }
  }
}

}  // namespace

std::string Download(const std::string& url, const std::string& token, std::int64_t most_bytes,
                     const DownloadProgress& progress) {
  const CurlHandle curl(curl_easy_init(), curl_easy_cleanup);
  curl_easy_setopt(curl.get(), CURLOPT_MAXFILESIZE_LARGE, curl_off_t{most_bytes});
  return Perform(curl.get(), url, token, progress);
}

std::vector<Headers> AskForHeaders(const std::string& url, const std::string& token,
                                   const DownloadProgress& progress) {
  const CurlHandle curl(curl_easy_init(), curl_easy_cleanup);
  curl_easy_setopt(curl.get(), CURLOPT_NOBODY, 1L);
  Perform(curl.get(), url, token, progress);
  std::vector<Headers> answers;
  for (int request = 0;; ++request) {
    Headers headers;
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(curl.get(), CURLH_HEADER, request, header)) != nullptr;)
      headers[absl::AsciiStrToLower(header->name)] = header->value;
    if (headers.empty()) return answers;
    answers.push_back(std::move(headers));
  }
}

}  // namespace hack
