#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/access/certificate.h"
#include "server/rpc/services.h"

namespace grpc {
class Server;
}  // namespace grpc

namespace hack {

// The daemon's two gRPC servers: the API, and one that only its workers know of.
class Listeners {
 public:
  // `address` is HOST:PORT or unix:PATH. Throws Error if it cannot be had.
  Listeners(const Backend& backend, const std::string& address, const std::optional<TlsIdentity>& tls,
            const std::string& worker_address);
  // Cancels the calls that are left.
  ~Listeners();

  // With the port filled in, if 0 was asked for.
  const std::string& address() const { return address_; }

 private:
  Activity& activity_;
  std::string address_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> for_workers_;
  std::unique_ptr<grpc::Server> for_clients_;
};

}  // namespace hack
