#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/http/exchange.h"

struct ssl_ctx_st;

namespace hack::http {

struct ListenerOptions {
  std::string address;              // HOST:PORT
  std::shared_ptr<ssl_ctx_st> tls;  // null for none
  std::size_t most_connections = 0;
  // Each is called on the connection's own thread, and must not throw.
  std::function<Response(const Request&)> answer;
  // For what cannot be read as a request. `request` has at most its method and path.
  std::function<Response(const Request& request, int status)> refuse;
};

// Serves HTTP/1.1 on one address while it lives.
class Listener {
 public:
  // Throws Error if the address cannot be had.
  explicit Listener(ListenerOptions options);
  // Cancels the requests that are left.
  ~Listener();

  int port() const;

 private:
  class Server;

  std::unique_ptr<Server> server_;
};

}  // namespace hack::http
