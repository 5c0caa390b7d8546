#include "server/rpc/listeners.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/support/server_interceptor.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace hack {
namespace {

constexpr std::chrono::milliseconds kTimeToFlush(500);  // for answers that are on their way
constexpr int kSpareThreads = 128;                // to refuse calls past the limit, and for health checks
constexpr std::int64_t kMessageSlack = 16 << 20;  // beside one file of the largest size
constexpr int kKeepaliveMilliseconds = 120'000;   // frees the calls of a caller whose machine has gone
constexpr int kScarceIdleMilliseconds = 5000;
constexpr std::string_view kUnix = "unix:";

// gRPC makes one of these for each call, and destroys it when the call ends.
class CallInFlight final : public grpc::experimental::Interceptor {
 public:
  explicit CallInFlight(Activity& activity) : activity_(activity) { activity_.CallBegan(); }
  CallInFlight(const CallInFlight&) = delete;
  CallInFlight& operator=(const CallInFlight&) = delete;
  ~CallInFlight() override { activity_.CallEnded(); }

  void Intercept(grpc::experimental::InterceptorBatchMethods* methods) override { methods->Proceed(); }

 private:
  Activity& activity_;
};

class CallCounter final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit CallCounter(Activity& activity) : activity_(activity) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(grpc::experimental::ServerRpcInfo*) override {
    return new CallInFlight(activity_);
  }

 private:
  Activity& activity_;
};

// gRPC unlinks a Unix socket that is in its way, even one that another daemon is serving.
bool IsServed(std::string_view path) {
  sockaddr_un target{.sun_family = AF_UNIX};
  path.copy(target.sun_path, sizeof(target.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool answered = connect(probe, reinterpret_cast<const sockaddr*>(&target), sizeof(target)) == 0;
  close(probe);
  return answered;
}

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const std::optional<TlsIdentity>& tls) {
  if (!tls) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(tls->client_authorities.empty()
                                                ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                                : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls->client_authorities;
  options.pem_key_cert_pairs.push_back({tls->key, tls->certificate});
  return grpc::SslServerCredentials(options);
}

std::unique_ptr<grpc::Server> Start(grpc::ServerBuilder& builder, Door& door, const char* flag,
                                    const Limits& limits, int most_connections, bool are_scarce) {
  std::string& address = door.address;
  int port = 0;
  builder.AddListeningPort(address, CredentialsFor(door.tls), &port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // or two daemons would share a port in silence
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10'000);
  builder.SetMaxReceiveMessageSize(static_cast<int>(limits.file_bytes + kMessageSlack));
  builder.AddChannelArgument(GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, most_connections);
  // A client whose idle connection was closed makes another for its next call.
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
                             are_scarce ? kScarceIdleMilliseconds : 20'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, are_scarce ? kScarceIdleMilliseconds : 600'000);
  const bool taken = address.starts_with(kUnix) && IsServed(address.substr(kUnix.size()));
  std::unique_ptr<grpc::Server> server = taken ? nullptr : builder.BuildAndStart();
  if (!server) {
    throw Error(ErrorCode::kConflict, "cannot listen on " + address +
                                          ": it is in use, or not an address of this machine; "
                                          "choose another with " +
                                          flag);
  }
  if (!address.starts_with(kUnix) && address.ends_with(":0"))
    address.replace(address.size() - 1, 1, std::to_string(port));
  return server;
}

}  // namespace

Listeners::Listeners(const Backend& backend, Doors doors)
    : activity_(backend.activity), doors_(std::move(doors)) {
  const ConnectionLimits& most = backend.connections;
  if (!doors_.workers.address.empty()) {
    grpc::ServerBuilder internal;
    internal.RegisterService(services_.emplace_back(MakeWorkerService(backend)).get());
    internal.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
    for_workers_ = Start(internal, doors_.workers, "--worker-listen", {}, most.workers, most.are_scarce);
  }

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder api;
  for (std::unique_ptr<grpc::Service>& service : MakeApiServices(backend))
    api.RegisterService(services_.emplace_back(std::move(service)).get());
  api.RegisterService(services_.emplace_back(MakeHealthService(backend)).get());
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> interceptors;
  interceptors.push_back(std::make_unique<CallCounter>(activity_));
  api.experimental().SetInterceptorCreators(std::move(interceptors));
  api.SetResourceQuota(
      grpc::ResourceQuota().SetMaxThreads(static_cast<int>(backend.quotas.calls) + kSpareThreads));
  api.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  for_clients_ = Start(api, doors_.clients, "--listen", backend.limits, most.grpc, most.are_scarce);

  if (doors_.probes.address.empty()) return;
  grpc::ServerBuilder probes;
  probes.RegisterService(services_.emplace_back(MakeHealthService(backend)).get());
  probes.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kSpareThreads));
  for_probes_ =
      Start(probes, doors_.probes, "--health-listen", {.file_bytes = 0}, most.probes, /*are_scarce=*/true);
}

Listeners::~Listeners() {
  activity_.Stop();
  for_clients_->Shutdown(std::chrono::system_clock::now() + kTimeToFlush);
  for (const auto* server : {&for_workers_, &for_probes_}) {
    if (*server) (*server)->Shutdown(std::chrono::system_clock::now());
  }
}

}  // namespace hack
