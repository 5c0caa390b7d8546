// cpp-httplib reads requests and forms, and writes responses. It is slow to compile, so only this file has
// it.
//
// Its own loop is not used: there an idle connection holds one of a few threads, and one that was told that
// it will be closed stays open.

#include "server/http/listener.h"

#define CPPHTTPLIB_LISTEN_BACKLOG 1024
#define CPPHTTPLIB_REQUEST_URI_MAX_LENGTH 16384  // an image's path, percent-encoded
#include <httplib.h>

#include <charconv>

#include "core/errors/error.h"
#include "server/http/connections.h"

namespace hack::http {
namespace {

constexpr std::int64_t kMostHeadBytes = 64 << 10;  // the request's line and its headers
constexpr std::int64_t kFramingBytes = 8 << 20;    // of a form's parts, or of chunks

// A connection as the library sees it. It reads no more than it is allowed.
class Wire final : public httplib::Stream {
 public:
  explicit Wire(Connection& connection) : connection_(connection) {}

  Connection& connection() const { return connection_; }

  void BeginRequest() {
    connection_.BeginRequest();
    allowance_ = kMostHeadBytes;
  }
  void ExpectContinue(bool expects) { owes_continue_ = expects; }
  // A client that asked leave to send its body gets it only now, so a refusal saves it the upload.
  void BeginBody(std::int64_t most_bytes) {
    allowance_ = most_bytes + std::min(most_bytes, kFramingBytes);
    if (std::exchange(owes_continue_, false)) connection_.Write("HTTP/1.1 100 Continue\r\n\r\n");
  }
  void StopReading() { is_over_ = true; }
  bool is_over() const { return is_over_; }

  ssize_t read(char* ptr, size_t size) override {
    if (is_over_ || allowance_ <= 0) return -1;
    if (unread_.empty()) {
      const std::ptrdiff_t count = connection_.Read(buffer_.data(), buffer_.size());
      if (count <= 0) return -1;
      unread_ = {buffer_.data(), static_cast<std::size_t>(count)};
    }
    const std::size_t count = unread_.copy(ptr, size);
    unread_.remove_prefix(count);
    allowance_ -= static_cast<std::int64_t>(count);
    return static_cast<ssize_t>(count);
  }
  ssize_t write(const char* ptr, size_t size) override {
    const std::ptrdiff_t count = connection_.Write({ptr, size});
    return count > 0 ? count : -1;
  }

  bool is_readable() const override { return !unread_.empty(); }
  bool wait_readable() const override { return true; }  // read() and write() do the waiting
  bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& ip, int& port) const override { Name(getpeername, ip, port); }
  void get_local_ip_and_port(std::string& ip, int& port) const override { Name(getsockname, ip, port); }
  socket_t socket() const override { return connection_.socket(); }
  time_t duration() const override { return 0; }

 private:
  void Name(const auto& ask, std::string& ip, int& port) const {
    sockaddr_storage storage{};
    auto* const address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof(storage);
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> service{};
    if (ask(socket(), address, &size) != 0 ||
        getnameinfo(address, size, host.data(), host.size(), service.data(), service.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
      return;
    ip = host.data();
    if (ip.starts_with("::ffff:")) ip.erase(0, 7);  // IPv4, on a socket that takes both
    port = std::stoi(service.data());
  }

  Connection& connection_;
  std::array<char, 64 << 10> buffer_;
  std::string_view unread_;
  std::int64_t allowance_ = 0;
  bool owes_continue_ = false;
  bool is_over_ = false;
};

// The library's handlers are not told which connection they serve, but each has a thread of its own.
thread_local Wire* this_wire = nullptr;

Request RequestOf(const httplib::Request& in, const httplib::ContentReader* reader) {
  const std::string_view target = in.target;
  const std::size_t mark = std::min(target.find('?'), target.size());
  Wire& wire = *this_wire;
  const auto header = [&in](const char* name) {
    std::string values;
    for (auto [each, end] = in.headers.equal_range(name); each != end; ++each)
      values += (values.empty() ? "" : ",") + each->second;
    return values;
  };
  const auto receive = [&in, &wire, reader](std::int64_t most_bytes,
                                            const std::function<void(FormPart)>& begin_part,
                                            const Sink& sink) {
    if (reader == nullptr) return true;
    wire.BeginBody(most_bytes);
    const auto take = [&](const char* bytes, std::size_t size) { return sink({bytes, size}); };
    const auto take_header = [&](const httplib::FormData& part) {
      begin_part({part.name, part.filename});
      return true;
    };
    return in.is_multipart_form_data() ? (*reader)(take_header, take) : (*reader)(take);
  };
  return {.method = in.method,
          .path = target.substr(0, mark),
          .query = target.substr(std::min(mark + 1, target.size())),
          .peer = in.remote_addr + ":" + std::to_string(in.remote_port),
          .local_host = in.local_addr,
          .header = header,
          .has_gone = [&connection = wire.connection()] { return connection.HasGone(); },
          .cut_off = [socket = wire.socket()] { shutdown(socket, SHUT_RDWR); },
          .is_form = in.is_multipart_form_data(),
          .receive = receive};
}

void Deliver(Response response, httplib::Response& out) {
  out.status = response.status;
  for (const auto& [name, value] : response.headers) out.set_header(name, value);
  out.user_data.set("held", std::move(response.held));
  if (!response.stream) {
    if (!response.content_type.empty()) out.set_content(std::move(response.body), response.content_type);
    return;
  }
  out.set_chunked_content_provider(
      response.content_type, [stream = std::move(response.stream)](std::size_t, httplib::DataSink& sink) {
        // The library takes an empty chunk for the end.
        if (!stream([&](std::string_view bytes) {
              return bytes.empty() || sink.write(bytes.data(), bytes.size());
            }))
          return false;
        sink.done();
        return true;
      });
}

// Keeps the library from acting by itself on what a request asks.
void Simplify(httplib::Request& request) {
  request.path = "/";
  request.ranges.clear();
  request.headers.erase("Upgrade");
  this_wire->ExpectContinue(request.headers.erase("Expect") > 0);
}

}  // namespace

class Listener::Server final : httplib::Server {
 public:
  explicit Server(ListenerOptions options)
      : options_(std::move(options)),
        connections_(options_.most_connections, [this](Connection& connection) { Serve(connection); }) {
    SetHandlers();
    Bind();
    acceptor_ = std::thread([this] { Accept(); });
  }

  ~Server() override {
    is_closing_ = true;
    shutdown(svr_sock_, SHUT_RDWR);
    acceptor_.join();
    close(svr_sock_);
  }

  int port() const { return port_; }

 private:
  void SetHandlers() {
    set_payload_max_length(SIZE_MAX);  // each route has its own limit
    set_keep_alive_timeout(kPatience.count());
    set_keep_alive_max_count(INT32_MAX);
    set_pre_routing_handler([this](const httplib::Request& in, httplib::Response& out) {
      if (in.method == "POST") return HandlerResponse::Unhandled;
      Deliver(options_.answer(RequestOf(in, nullptr)), out);
      return HandlerResponse::Handled;
    });
    Post("/",
         [this](const httplib::Request& in, httplib::Response& out, const httplib::ContentReader& reader) {
           Deliver(options_.answer(RequestOf(in, &reader)), out);
         });
    set_error_handler([this](const httplib::Request& in, httplib::Response& out) {
      this_wire->StopReading();  // the library tells the client that the connection will close
      if (!out.body.empty()) return HandlerResponse::Unhandled;
      Deliver(options_.refuse(RequestOf(in, nullptr), out.status), out);
      return HandlerResponse::Handled;
    });
  }

  void Bind() {
    // The library's default is SO_REUSEPORT, with which two daemons would share a port in silence.
    set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    });
    const std::string& address = options_.address;
    const std::size_t colon = address.rfind(':');
    const std::string host =
        address.starts_with('[') ? address.substr(1, colon - 2) : address.substr(0, colon);
    std::uint16_t wanted = 0;
    if (std::from_chars(address.data() + colon + 1, address.data() + address.size(), wanted).ec ==
        std::errc())
      port_ = wanted == 0 ? bind_to_any_port(host) : bind_to_port(host, wanted) * wanted;
    if (port_ > 0) return;
    throw Error(ErrorCode::kConflict, "cannot serve HTTP on " + address +
                                          ": it is in use, or not an address of this machine; "
                                          "choose another with --http-listen");
  }

  void Accept() {
    while (!is_closing_) {
      if (const int socket = accept4(svr_sock_, nullptr, nullptr, SOCK_CLOEXEC); socket >= 0) {
        connections_.Add(socket);
      } else {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));  // such as for want of descriptors
      }
    }
  }

  void Serve(Connection& connection) {
    if (options_.tls && !connection.StartTls(*options_.tls)) return connection.Finish();
    Wire wire(connection);
    this_wire = &wire;
    std::string peer, local;
    int peer_port = 0, local_port = 0;
    wire.get_remote_ip_and_port(peer, peer_port);
    wire.get_local_ip_and_port(local, local_port);
    try {
      for (bool is_last = false; !is_last && !wire.is_over();) {
        wire.BeginRequest();
        if (!process_request(wire, peer, peer_port, local, local_port, false, is_last, Simplify)) break;
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): out of memory, so this client is lost
    }
    this_wire = nullptr;
    connection.Finish();
  }

  const ListenerOptions options_;
  int port_ = 0;
  std::atomic<bool> is_closing_ = false;
  Connections connections_;
  std::thread acceptor_;
};

Listener::Listener(ListenerOptions options) : server_(std::make_unique<Server>(std::move(options))) {}

Listener::~Listener() = default;

int Listener::port() const { return server_->port(); }

}  // namespace hack::http
