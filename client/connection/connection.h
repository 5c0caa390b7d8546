#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/support/status.h>
#include <grpcpp/support/sync_stream.h>

#include <memory>
#include <string>
#include <string_view>

#include "client/connection/channel.h"
#include "hack/v1/daemon_service.pb.h"

namespace hack {

class LocalDaemon;

// A daemon, and the project that commands work in. A failed call throws Failure with the daemon's message.
class Connection {
 public:
  // With no address, to the user's private daemon.
  Connection(const std::string& address, const std::string& project);
  ~Connection();

  // Such as Call(&v1::JobService::Stub::GetJob, request).
  template <typename Stub, typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request) const {
    grpc::ClientContext context;
    Response response;
    Check((Stub(channel_).*method)(&context, request, &response));
    return response;
  }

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

  // Calls `visit` with each response of a stream.
  template <typename Stub, typename Request, typename Response>
  void Stream(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                            const Request&),
              const Request& request, const auto& visit) const {
    grpc::ClientContext context;
    const auto reader = (Stub(channel_).*method)(&context, request);
    for (Response response; reader->Read(&response);) visit(response);
    Check(reader->Finish());
  }

  void Check(const grpc::Status& status) const;

  std::string Project() const;  // projects/PROJECT
  // The full name for NAME[@VERSION] or ID, as a user typed it. Throws WrongUsage for anything else.
  std::string NameIn(std::string_view collection, const std::string& typed) const;

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  bool IsPrivate() const { return local_ != nullptr; }
  const std::string& description() const { return description_; }
  const v1::GetStatusResponse& status() const { return status_; }

 private:
  std::string project_;
  std::unique_ptr<LocalDaemon> local_;
  std::shared_ptr<grpc::Channel> channel_;
  std::string description_;
  v1::GetStatusResponse status_;
};

}  // namespace hack
