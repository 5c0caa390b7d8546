#include "client/connection/connection.h"

#include <fmt/format.h>

#include "client/connection/local_daemon.h"
#include "client/failure.h"
#include "hack/v1/daemon_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

constexpr std::chrono::seconds kConnectTimeout(15);

// gRPC's message ends with the system's, after a chain of its own.
std::string CauseOf(const grpc::Status& status) {
  const std::string& message = status.error_message();
  if (message.find("errors resolving") != std::string::npos) return "the host name is unknown";
  const std::size_t colon = message.rfind(": ");
  return colon == std::string::npos ? message : message.substr(colon + 2);
}

}  // namespace

Connection::Connection(const std::string& address, const std::string& project) : project_(ToWire(project)) {
  if (!IsValidName(project_))
    throw WrongUsage(fmt::format("'{}' cannot be a project: {}", project_, kNameRule));
  if (address.empty()) local_ = std::make_unique<LocalDaemon>();
  channel_ = local_ ? local_->channel() : OpenChannel(address);
  description_ = ToWire(local_ ? "unix:" + (local_->folder() / "hackd.sock").string() : address);

  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kConnectTimeout);
  if (const grpc::Status status = v1::DaemonService::Stub(channel_).GetStatus(&context, {}, &status_);
      !status.ok()) {
    throw Failure(fmt::format(
        "cannot reach hackd at {}: {}. Check that it is running, and the address in --server or HACK_SERVER",
        description_, CauseOf(status)));
  }
}

Connection::~Connection() = default;

void Connection::Check(const grpc::Status& status) const {
  if (status.ok()) return;
  if (status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::CANCELLED) {
    throw Failure(fmt::format("lost hackd at {}: {}", description_, CauseOf(status)));
  }
  throw Failure(status.error_message());
}

std::string Connection::Project() const { return ProjectName(project_); }

std::string Connection::NameIn(std::string_view collection, const std::string& typed) const {
  std::string name = ResourceName{project_, ToWire(typed)}.In(collection);
  if (collection == kJobs && !ParsePositive(typed)) {
    throw WrongUsage(fmt::format("'{}' is not a job's id; `hackctl job list` shows them", ToWire(typed)));
  }
  if (!ParseResourceName(name, collection)) {
    throw WrongUsage(fmt::format("'{}' is not NAME or NAME@VERSION; {}, and versions count from 1",
                                 ToWire(typed), kNameRule));
  }
  return name;
}

}  // namespace hack
