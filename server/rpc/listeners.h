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

struct Door {
  std::string address;  // HOST:PORT or unix:PATH; empty for no door
  std::optional<TlsIdentity> tls;
};

struct Doors {
  Door clients;
  Door workers;
  Door probes;  // health alone, for callers that speak no TLS
};

// The daemon's gRPC servers.
class Listeners {
 public:
  // Throws Error if an address cannot be had.
  Listeners(const Backend& backend, Doors doors);
  // Cancels the calls that are left.
  ~Listeners();

  // With the ports filled in, where 0 was asked for.
  const Doors& doors() const { return doors_; }

 private:
  Activity& activity_;
  Doors doors_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> for_workers_;
  std::unique_ptr<grpc::Server> for_clients_;
  std::unique_ptr<grpc::Server> for_probes_;
};

}  // namespace hack
