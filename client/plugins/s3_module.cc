#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/client/RetryStrategy.h>
#include <aws/core/config/EndpointResolver.h>
#include <aws/core/platform/Environment.h>
#include <aws/core/utils/StringUtils.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>

#include <algorithm>
#include <format>

#include "client/plugins/plugins.h"

namespace hack {
namespace {

using Aws::Http::HttpResponseCode;

// It is never shut down, since that would also end the OpenSSL that gRPC uses.
void StartSdk() {
  static const bool started = [] {
    Aws::SDKOptions options;
    options.httpOptions.installSigPipeHandler = true;
    options.httpOptions.compliantRfc3986Encoding = true;
    options.httpOptions.preservePathSeparators = true;
    Aws::InitAPI(options);
    return true;
  }();
  static_cast<void>(started);
}

Aws::S3::S3ClientConfiguration Settings(const std::string& authorities) {
  StartSdk();
  Aws::S3::S3ClientConfiguration settings;
  settings.endpointOverride =
      Aws::Config::EndpointResolver::EndpointSource("s3", Aws::Auth::GetConfigProfileName());
  // Other stores seldom have a host name for each bucket.
  settings.useVirtualAddressing = settings.endpointOverride.empty();
  // The SDK's own default tries eleven times, and ignores AWS_MAX_ATTEMPTS.
  constexpr int kUsualAttempts = 5;
  const int attempts =
      Aws::Utils::StringUtils::ConvertToInt32(Aws::Environment::GetEnv("AWS_MAX_ATTEMPTS").c_str());
  settings.retryStrategy =
      std::make_shared<Aws::Client::StandardRetryStrategy>(attempts > 0 ? attempts : kUsualAttempts);
  settings.caFile = authorities;
  settings.allowSystemProxy = true;
  settings.connectTimeoutMs = 10'000;
  settings.requestTimeoutMs = 30'000;  // of silence
  settings.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  return settings;
}

std::string InWords(const Aws::S3::S3Error& error) {
  const std::string& name = error.GetExceptionName();
  if (error.GetResponseCode() == HttpResponseCode::REQUEST_NOT_MADE)
    return std::format("the store cannot be reached ({}); AWS_ENDPOINT_URL names one that is not Amazon's",
                       error.GetMessage());
  std::string words = std::format(
      "the store answers {}: {}",
      name.empty() ? std::to_string(static_cast<int>(error.GetResponseCode())) : name, error.GetMessage());
  const auto region = error.GetResponseHeaders().find("x-amz-bucket-region");
  if (error.GetResponseCode() == HttpResponseCode::FORBIDDEN)
    return words + " (AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, give the credentials)";
  if (error.GetResponseCode() != HttpResponseCode::NOT_FOUND && region != error.GetResponseHeaders().end())
    return std::format("{} (set AWS_REGION={})", words, region->second);
  return words;
}

class S3Bucket : public Bucket {
 public:
  S3Bucket(std::string name, const std::string& authorities)
      : name_(std::move(name)), client_(Settings(authorities)) {}

  void List(const std::string& prefix,
            const std::function<bool(const std::string& key)>& visit) const override {
    // XML cannot hold every character that a key can.
    auto request =
        Aws::S3::Model::ListObjectsV2Request().WithBucket(name_).WithPrefix(prefix).WithEncodingType(
            Aws::S3::Model::EncodingType::url);
    while (true) {
      const auto outcome = client_.ListObjectsV2(request);
      if (!outcome.IsSuccess()) throw std::runtime_error(InWords(outcome.GetError()));
      const auto& page = outcome.GetResult();
      const bool is_encoded = page.GetEncodingType() == Aws::S3::Model::EncodingType::url;
      for (const auto& object : page.GetContents()) {
        if (!visit(is_encoded ? Aws::Utils::StringUtils::URLDecode(object.GetKey().c_str())
                              : object.GetKey()))
          return;
      }
      if (!page.GetIsTruncated()) return;
      if (page.GetNextContinuationToken().empty()) throw std::runtime_error("the store's listing breaks off");
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  ObjectPart Get(const std::string& key, std::int64_t offset, std::int64_t length,
                 const std::string& version) const override {
    auto request = Aws::S3::Model::GetObjectRequest().WithBucket(name_).WithKey(key).WithRange(
        std::format("bytes={}-{}", offset, offset + length - 1));
    if (!version.empty()) request.SetIfMatch(version);
    auto outcome = client_.GetObject(request);
    if (!outcome.IsSuccess()) {
      const Aws::S3::S3Error& error = outcome.GetError();
      const HttpResponseCode code = error.GetResponseCode();
      const std::string& name = error.GetExceptionName();
      if (code == HttpResponseCode::REQUESTED_RANGE_NOT_SATISFIABLE && offset == 0) return {};  // it is empty
      if (code == HttpResponseCode::PRECONDITION_FAILED)
        throw RefusedObject("it changed while it was read", false);
      if (name == "NoSuchKey" || name == "AccessDenied" || name == "InvalidObjectState" ||
          name.ends_with("InvalidObjectName") || name.ends_with("InvalidResourceName") ||
          name == "KeyTooLongError")
        throw RefusedObject(InWords(error), name != "AccessDenied" && name != "InvalidObjectState");
      throw std::runtime_error(InWords(error));
    }
    const Aws::S3::Model::GetObjectResult& object = outcome.GetResult();
    const std::string& range = object.GetContentRange();
    ObjectPart part{.object_size = range.empty() ? object.GetContentLength()
                                                 : Aws::Utils::StringUtils::ConvertToInt64(
                                                       range.substr(range.rfind('/') + 1).c_str()),
                    .version = object.GetETag()};
    if (range.empty()) object.GetBody().ignore(offset);  // the store has sent it all
    part.bytes.resize(std::clamp<std::int64_t>(part.object_size - offset, 0, length));
    if (!object.GetBody().read(part.bytes.data(), std::ssize(part.bytes)))
      throw std::runtime_error("the store's answer is cut short");
    return part;
  }

 private:
  std::string name_;
  Aws::S3::S3Client client_;
};

}  // namespace
}  // namespace hack

hack::Bucket* HackOpenBucket(const char* name, const char* authorities) {
  return new hack::S3Bucket(name, authorities);
}
