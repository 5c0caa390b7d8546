#include "server/executors/kubernetes_api.h"

#include <absl/strings/ascii.h>
#include <curl/curl.h>
#include <fmt/format.h>

#include <array>
#include <memory>

#include "core/errors/error.h"
#include "server/access/secret_file.h"
#include "server/executors/cluster.h"

namespace hack {
namespace {

using Json = nlohmann::json;

constexpr long kPatienceSeconds = 30;
constexpr long kNotFound = 404;
constexpr long kTooManyRequests = 429;

std::size_t Append(char* bytes, std::size_t /*one*/, std::size_t count, void* body) {
  static_cast<std::string*>(body)->append(bytes, count);
  return count;
}

}  // namespace

KubernetesApi::KubernetesApi(std::string url, std::filesystem::path account)
    : url_(std::move(url)), account_(std::move(account)) {
  for (const char* name : {"token", "ca.crt", "namespace"}) Setting(name);
}

// Read at each call, since the kubelet renews the token.
std::string KubernetesApi::Setting(const char* name) const {
  return std::string(absl::StripAsciiWhitespace(ReadSecret(account_ / name)));
}

Json KubernetesApi::Create(const std::string& collection, const Json& object) const {
  return Call("POST", collection, "", object.dump());
}

Json KubernetesApi::Get(const std::string& collection, const std::string& name) const {
  return Call("GET", collection, "/" + name);
}

Json KubernetesApi::List(const std::string& collection, const std::string& query) const {
  return Call("GET", collection, "?" + query).at("items");
}

void KubernetesApi::Delete(const std::string& collection, const std::string& name) const {
  Call("DELETE", collection, "/" + name + "?propagationPolicy=Background");
}

Json KubernetesApi::Call(const std::string& method, const std::string& collection, const std::string& rest,
                         const std::string& body) const {
  const std::size_t slash = collection.rfind('/');
  const std::string url = fmt::format("{}/{}/namespaces/{}{}{}", url_, collection.substr(0, slash),
                                      Setting("namespace"), collection.substr(slash), rest);
  const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  CURL* const curl = owner.get();
  std::string answer;
  std::array<char, CURL_ERROR_SIZE> cause{};
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method.c_str());
  if (!body.empty()) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, Setting("token").c_str());
  curl_easy_setopt(curl, CURLOPT_CAINFO, (account_ / "ca.crt").c_str());
  curl_easy_setopt(curl, CURLOPT_PROXY, "");  // one that is set for downloads does not lead here
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "hackd/" HACK_VERSION);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kPatienceSeconds);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Append);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer);
  if (curl_easy_perform(curl) != CURLE_OK)
    throw ClusterBusy(fmt::format("cannot reach Kubernetes at {}: {}", url_, cause.data()));

  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status == kNotFound && rest.starts_with('/')) return {};
  Json parsed = Json::parse(answer, nullptr, /*allow_exceptions=*/false);
  if (status / 100 == 2 && parsed.is_object()) return parsed;
  const std::string refusal = fmt::format("Kubernetes answered {}: {}", status,
                                          parsed.is_object() ? parsed.value("message", "") : "not JSON");
  if (status == kTooManyRequests || status / 100 == 5) throw ClusterBusy(refusal);
  throw Error(ErrorCode::kConflict, refusal);
}

}  // namespace hack
