#include <absl/strings/escaping.h>
#include <grpcpp/create_channel.h>

#include "hack/v1/scoring_service.grpc.pb.h"
#include "tests/e2e/service.h"

namespace hack {
namespace {

constexpr const char* kModel = "projects/default/models/shapes";

class Api : public Service {
 protected:
  Outcome Grpcurl(const std::string& method, const Json& request) const {
    return Process({GrpcurlPath(), "-plaintext", "-d", request.dump(), address, method}).Wait();
  }

  Json Call(const std::string& method, const Json& request) const {
    const Outcome outcome = Grpcurl("hack.v1." + method, request);
    if (outcome.status != 0) throw std::runtime_error(outcome.err);
    return Json::parse(outcome.out);
  }

  Json FileInput(const std::string& path, const std::string& class_name) const {
    return {{"id", path}, {"class_name", class_name}, {"file", absl::Base64Escape(ReadFile(shapes / path))}};
  }
};

TEST_F(Api, GrpcurlIsEnoughToUseIt) {
  EXPECT_THAT(Process({GrpcurlPath(), "-plaintext", address, "list"}).Wait().out,
              testing::AllOf(HasSubstr("grpc.health.v1.Health"), HasSubstr("hack.v1.ScoringService"),
                             testing::Not(HasSubstr("Worker"))));
  EXPECT_THAT(Grpcurl("grpc.health.v1.Health/Check", {{"service", "hack.v1.JobService"}}).out,
              HasSubstr("\"SERVING\""));

  const Json upload =
      Call("DatasetService/CreateUpload", {{"parent", "projects/p"}, {"dataset_id", "d"}})["upload"];
  const Json inputs = {FileInput("level/0.png", "c"), FileInput("level/1.png", "c")};
  Call("DatasetService/AppendInputs", {{"upload", upload}, {"inputs", inputs}});
  const Json dataset = Call("DatasetService/FinishUpload", {{"upload", upload}})["dataset"]["name"];
  const Json request = {
      {"parent", "projects/p"}, {"dataset", dataset}, {"model_id", "m"}, {"request_id", "once"}};
  const Json job = Call("JobService/CreateJob", request)["job"]["name"];
  EXPECT_EQ(Call("JobService/CreateJob", request)["job"]["name"], job);
  EXPECT_THAT(Grpcurl("hack.v1.JobService/WatchJob", {{"name", job}}).out, HasSubstr("JOB_STATE_SUCCEEDED"));

  const Json ranked = Call("ModelService/ListRanking",
                           {{"parent", "projects/p/models/m"}, {"id", "level/0.png"}})["images"][0];
  const Json scored = Call("ScoringService/Score", {{"model", "projects/p/models/m"}, {"input", inputs[0]}});
  EXPECT_EQ(scored["model"], "projects/p/models/m@1");
  EXPECT_NEAR(scored["image"]["norm"], ranked["norm"], 1e-4);
}

TEST_F(Api, FaultsHaveTheRightCodes) {
  TrainShapes();
  const auto score = [&](const std::string& model, const Json& input) {
    return Grpcurl("hack.v1.ScoringService/Score", {{"model", model}, {"input", input}}).err;
  };
  const Json short_pixels = {{"pixels", {{"width", 9}, {"height", 9}, {"channels", 1}, {"data", "AAAA"}}}};
  EXPECT_THAT(score("projects/default/models/other", FileInput("level/0.png", "")), HasSubstr("NotFound"));
  EXPECT_THAT(score(kModel, FileInput("level/0.png", std::string(20'000, 'c'))), HasSubstr("NotFound"));
  EXPECT_THAT(score("shapes", FileInput("level/0.png", "")), HasSubstr("InvalidArgument"));
  EXPECT_THAT(score(kModel, {{"file", "aGVsbG8="}}), HasSubstr("InvalidArgument"));
  EXPECT_THAT(score(kModel, short_pixels), HasSubstr("3 bytes are not 9 x 9 pixels"));
  EXPECT_THAT(Grpcurl("hack.v1.JobService/CancelJob", {{"name", "projects/default/jobs/1"}}).err,
              HasSubstr("FailedPrecondition"));

  const Json batch = {short_pixels, FileInput("level/0.png", "round"), FileInput("level/0.png", "")};
  const Json answers = Call("ScoringService/BatchScore", {{"model", kModel}, {"inputs", batch}})["images"];
  EXPECT_TRUE(answers[0].contains("error"));
  EXPECT_THAT(answers[1]["error"].get<std::string>(), HasSubstr("no class 'round'"));
  EXPECT_EQ(answers[2]["class_name"], "level");
}

TEST_F(Api, PagesAddUpToTheWholeAndKeepToTheirVersion) {
  TrainShapes();
  Json request;
  for (const bool worst_first : {false, true}) {
    const Json whole =
        Call("ModelService/ListRanking", {{"parent", kModel}, {"worst_first", worst_first}})["images"];
    ASSERT_EQ(whole.size(), 80);
    request = {{"parent", kModel}, {"worst_first", worst_first}, {"page_size", 30}};
    Json joined;
    for (int page = 0; page < 3; ++page) {
      const Json response = Call("ModelService/ListRanking", request);
      for (const Json& image : response["images"]) joined.push_back(image);
      EXPECT_EQ(response.contains("next_page_token"), page < 2);
      if (page < 2) request["page_token"] = response["next_page_token"];
    }
    EXPECT_EQ(joined, whole);
  }
  TrainShapes();
  EXPECT_THAT(Grpcurl("hack.v1.ModelService/ListRanking", request).err, HasSubstr("another version"));
}

TEST_F(Api, AStreamKeepsToTheVersionThatItBeganWith) {
  TrainShapes();
  grpc::ClientContext context;
  const auto stub =
      v1::ScoringService::NewStub(grpc::CreateChannel(address, grpc::InsecureChannelCredentials()));
  const auto stream = stub->StreamScore(&context);
  v1::StreamScoreRequest request;
  request.set_model(kModel);
  request.add_inputs()->set_file(ReadFile(shapes / "level/0.png"));
  v1::StreamScoreResponse before;
  ASSERT_TRUE(stream->Write(request) && stream->Read(&before));
  TrainShapes({"--seed", "1"});
  Run({"model", "delete", "shapes@1"});
  v1::StreamScoreResponse after;
  ASSERT_TRUE(stream->Write(request) && stream->Read(&after));
  EXPECT_EQ(after.model(), std::string(kModel) + "@1");
  EXPECT_EQ(after.images(0).norm(), before.images(0).norm());
  stream->WritesDone();
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(Api, FilesPastGrpcsUsualLimitGoThroughAndAreStoredOnce) {
  WriteFile(shapes / "level/large.pgm", "P5 3000 3000 255\n" + std::string(9'000'000, 'x'));
  TrainShapes({"--encoder", "lenet"});
  Run({"dataset", "submit", shapes, "--name", "again"});
  EXPECT_EQ(Document({"dataset", "show", "again"})["images"], 81);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch / "data/packs"), {}), 1);
  EXPECT_NEAR(Rows({"score", "shapes", shapes / "level/large.pgm", "--class", "level"}).at(0)["norm"],
              Rows({"ranking", "shapes", "--path", "level/large.pgm"}).at(0)["norm"], 1e-4);
}

}  // namespace
}  // namespace hack
