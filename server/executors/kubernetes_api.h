#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

namespace hack {

// One namespace of an API server, as a service account sees it. A refusal throws Error with the server's
// message. `collection` is such as "api/v1/pods" or "apis/batch/v1/jobs".
class KubernetesApi {
 public:
  // Throws if the folder lacks one of `token`, `ca.crt` and `namespace`.
  KubernetesApi(std::string url, std::filesystem::path account);

  nlohmann::json Create(const std::string& collection, const nlohmann::json& object) const;
  // Null if there is none.
  nlohmann::json Get(const std::string& collection, const std::string& name) const;
  nlohmann::json List(const std::string& collection, const std::string& query) const;
  // With what it owns.
  void Delete(const std::string& collection, const std::string& name) const;

 private:
  nlohmann::json Call(const std::string& method, const std::string& collection, const std::string& rest,
                      const std::string& body = "") const;
  std::string Setting(const char* name) const;

  std::string url_;
  std::filesystem::path account_;
};

}  // namespace hack
