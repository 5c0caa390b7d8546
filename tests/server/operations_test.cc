#include "server/operations/operations.h"

#include <gmock/gmock.h>

#include "tests/scratch.h"

namespace hack {
namespace {

// The daemon's parts, with no gRPC server.
class Operations : public testing::Test {
 protected:
  Reply CreateUpload(const std::string& token, const std::string& project) {
    v1::CreateUploadRequest request;
    request.set_parent("projects/" + project);
    request.set_dataset_id("d");
    const std::string authorization = "Bearer " + token;
    return operations::CreateUpload(backend, {.authorization = authorization, .request_id = "mine"}, request,
                                    created);
  }

  Scratch scratch;
  std::string user = AddToken(scratch / "tokens", {.name = "user", .role = Role::kUser, .projects = {"p"}});
  std::string scorer =
      AddToken(scratch / "tokens", {.name = "scorer", .role = Role::kScore, .projects = {"p"}});
  TokenFile tokens{scratch / "tokens"};
  Store store;
  Capacity capacity;
  Limits limits;
  Quotas quotas;
  Metrics metrics;
  Activity activity;
  CardRecords cards;
  WeightsLibrary weights{{scratch / "weights"}};
  ImportRoots roots{std::vector<std::filesystem::path>()};
  JobQueue queue{{store, cards, capacity, weights}, {}, quotas, metrics};
  Serving serving{store, weights, metrics, {}};
  Gate gate{tokens, roots, quotas, activity, metrics, /*only_scores=*/false};
  Backend backend{store, queue, cards, serving, activity, gate, limits, quotas, capacity, roots, weights};
  v1::CreateUploadResponse created;
};

TEST_F(Operations, CheckTheTokenTheRoleAndTheProjectThemselves) {
  EXPECT_EQ(CreateUpload("unknown", "p").code, absl::StatusCode::kUnauthenticated);
  EXPECT_EQ(CreateUpload(scorer, "p").code, absl::StatusCode::kPermissionDenied);
  EXPECT_EQ(CreateUpload(user, "q").code, absl::StatusCode::kPermissionDenied);
  EXPECT_EQ(created.upload(), "");
  EXPECT_THAT(CreateUpload(user, "p"), testing::FieldsAre(absl::StatusCode::kOk, "", false, "mine"));
  EXPECT_EQ(created.upload(), "projects/p/uploads/1");
}

TEST_F(Operations, SayWhenARefusalIsWorthRetrying) {
  quotas.project_calls = 0;
  EXPECT_THAT(CreateUpload(user, "p"),
              testing::FieldsAre(absl::StatusCode::kResourceExhausted,
                                 testing::HasSubstr("--max-project-calls"), true, "mine"));
}

}  // namespace
}  // namespace hack
