#include "tests/bench/probe/load.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "hack/v1/scoring_service.grpc.pb.h"
#include "tests/bench/probe/probe.h"

namespace hack {
namespace {

constexpr double kWarmUpSeconds = 0.5;
constexpr double kTimedSeconds = 3;

std::vector<v1::ScoreRequest> Requests(const std::string& model, const std::string& folder) {
  std::vector<v1::ScoreRequest> requests;
  for (const std::string& file : FilesIn(folder)) {
    requests.emplace_back().set_model(model);
    requests.back().mutable_input()->set_file(file);
    requests.back().mutable_input()->set_class_name(std::filesystem::path(folder).filename().string());
  }
  return requests;
}

// The generated stubs have no calls for a completion queue.
using Stub = grpc::TemplatedGenericStub<v1::ScoreRequest, v1::ScoreResponse>;

struct Client {
  explicit Client(const std::string& address) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
    stub = std::make_unique<Stub>(
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  }

  void Call(const v1::ScoreRequest& request, grpc::CompletionQueue& queue) {
    call.reset();
    context = std::make_unique<grpc::ClientContext>();
    started = std::chrono::steady_clock::now();
    call = stub->PrepareUnaryCall(context.get(), method, request, &queue);
    call->StartCall();
    call->Finish(&response, &status, this);
  }

  const std::string method = "/hack.v1.ScoringService/Score";
  std::unique_ptr<Stub> stub;
  std::unique_ptr<grpc::ClientContext> context;
  std::unique_ptr<grpc::ClientAsyncResponseReader<v1::ScoreResponse>> call;
  std::chrono::steady_clock::time_point started;
  v1::ScoreResponse response;
  grpc::Status status;
};

}  // namespace

std::vector<std::string> FilesIn(const std::string& folder) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::ifstream file(entry.path(), std::ios::binary);
    files.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  return files;
}

bool CallTimes::Add(std::chrono::steady_clock::time_point started) {
  const double elapsed = SecondsSince(start_);
  if (elapsed > kWarmUpSeconds + kTimedSeconds) return false;
  if (elapsed > kWarmUpSeconds) seconds_.push_back(SecondsSince(started));
  return true;
}

void CallTimes::Print() {
  std::ranges::sort(seconds_);
  std::cout << static_cast<double>(seconds_.size()) / kTimedSeconds << ' ' << seconds_.at(seconds_.size() / 2)
            << ' ' << seconds_.at(seconds_.size() * 99 / 100) << '\n';
}

// One thread drives them all, to leave the cores to the server.
void TimeCalls(const std::string& address, const std::string& model, const std::string& folder, int clients) {
  const std::vector<v1::ScoreRequest> requests = Requests(model, folder);
  grpc::CompletionQueue queue;
  std::vector<std::unique_ptr<Client>> callers(clients);
  std::size_t sent = 0;
  for (std::unique_ptr<Client>& caller : callers) {
    caller = std::make_unique<Client>(address);
    caller->Call(requests.at(sent++ % requests.size()), queue);
  }
  CallTimes times;
  std::string failure;
  void* tag = nullptr;
  for (bool ok = false; clients > 0 && queue.Next(&tag, &ok);) {
    Client& caller = *static_cast<Client*>(tag);
    if (!caller.status.ok()) failure = caller.status.error_message();
    if (!times.Add(caller.started)) {
      --clients;
      continue;
    }
    caller.Call(requests[sent++ % requests.size()], queue);
  }
  if (!failure.empty()) throw std::runtime_error(failure);
  times.Print();
}

}  // namespace hack
