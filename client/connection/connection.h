#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/support/status.h>
#include <grpcpp/support/sync_stream.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "client/connection/channel.h"
#include "client/errors/failure.h"
#include "hack/v1/daemon_service.pb.h"
#include "hack/v1/images.pb.h"

namespace hack {

// Asks the health service, once. Throws Failure unless the daemon is serving.
void RequireServing(const Route& route);

// Whether a proxy has ended the call, for its time or its size.
bool IsProxysDoing(const grpc::Status& status);

class LocalDaemon;

using Inputs = google::protobuf::RepeatedPtrField<v1::Input>;

// A proxy has refused a request for its size.
class TooLarge : public Failure {
 public:
  using Failure::Failure;
};

// A daemon, and the project that commands work in. A failed call throws Failure with the daemon's message. A
// call that finds the daemon gone or busy is made again when it is back, unless this says otherwise.
class Connection {
 public:
  Connection(const Route& route, const std::string& project);
  ~Connection();

  // Runs `attempt`, which makes one call with the context that it is given, until its status is final.
  using Attempt = std::function<grpc::Status(grpc::ClientContext&)>;
  // A proxy may cut it short a few times, or any number if a stream's count of messages, `received`, keeps
  // rising.
  grpc::Status Persist(const Attempt& attempt, const std::int64_t& received = 0) const {
    std::unique_ptr<grpc::ClientContext> context = NewContext();
    return Persist(context, attempt, received);
  }
  // For a stream that outlasts the attempt. Each further attempt gets a new `context`.
  grpc::Status Persist(std::unique_ptr<grpc::ClientContext>& context, const Attempt& attempt,
                       const std::int64_t& received = 0) const;

  // With the token.
  std::unique_ptr<grpc::ClientContext> NewContext() const;

  // Such as Call(&v1::JobService::Stub::GetJob, request).
  template <typename Stub, typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request) const {
    Response response;
    Check(Persist([&](grpc::ClientContext& context) {
      return (Stub(channel_).*method)(&context, request, &response);
    }));
    return response;
  }

  // For a call that could do more the second time than the first, such as deleting.
  template <typename Stub, typename Request, typename Response>
  Response CallOnce(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                    const Request& request) const {
    Response response;
    Check(Persist([&](grpc::ClientContext& context) {
      return Final((Stub(channel_).*method)(&context, request, &response));
    }));
    return response;
  }

  // Throws Failure if the status says that the daemon was lost, so that Persist() retries only a busy one.
  grpc::Status Final(const grpc::Status& status) const;

  // For a call that takes nothing but a resource's name.
  template <typename Stub, typename Request, typename Response>
  Response CallOn(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                  const std::string& name) const {
    Request request;
    request.set_name(name);
    return Call(method, request);
  }

  // Calls `visit` with each page of a listing of `parent`, until it returns false.
  template <typename Stub, typename Request, typename Response>
  void ForEachPage(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                   const std::string& parent, const auto& visit, Request request = {}) const {
    request.set_parent(parent);
    while (true) {
      const Response page = Call(method, request);
      if (!visit(page) || page.next_page_token().empty()) return;
      request.set_page_token(page.next_page_token());
    }
  }

  // Calls `visit` with each response of a stream, once. The same request must give the same responses.
  template <typename Stub, typename Request, typename Response>
  void Stream(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                            const Request&),
              const Request& request, const auto& visit) const {
    std::int64_t visited = 0;
    Check(Persist(
        [&](grpc::ClientContext& context) {
          const auto reader = (Stub(channel_).*method)(&context, request);
          std::int64_t count = 0;
          for (Response response; reader->Read(&response); visited = std::max(visited, ++count)) {
            if (count == visited) visit(response);
          }
          return reader->Finish();
        },
        visited));
  }

  // Calls `send` with the inputs in order: with all at once, or with as many as a proxy has been seen to let
  // through. `send` must leave them as they were if it throws.
  void SendInPieces(Inputs inputs, const std::function<void(Inputs&)>& send) const;

  void Check(const grpc::Status& status) const;

  // "hackctl", with the flags that lead to this daemon and project.
  const std::string& Command() const { return command_; }

  std::string Project() const;  // projects/PROJECT
  // The full name for NAME[@VERSION], a model's NAME@ALIAS or an ID, as a user typed it. Throws WrongUsage
  // for anything else.
  std::string NameIn(std::string_view collection, const std::string& typed) const;

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  bool IsPrivate() const { return local_ != nullptr; }
  // The private daemon's data folder, or the empty path for any other daemon.
  std::filesystem::path PrivateFolder() const;
  const std::string& description() const { return description_; }
  const v1::GetStatusResponse& status() const { return status_; }

 private:
  bool AwaitReturn(const grpc::Status& loss) const;

  std::string project_;
  std::chrono::duration<double> patience_;
  std::string token_;
  std::string command_;
  std::unique_ptr<LocalDaemon> local_;
  std::shared_ptr<grpc::Channel> channel_;
  std::string description_;
  v1::GetStatusResponse status_;
  mutable std::atomic<std::size_t> most_request_bytes_ = SIZE_MAX;
};

}  // namespace hack
