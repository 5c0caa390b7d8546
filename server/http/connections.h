#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <string_view>

struct ssl_ctx_st;
struct ssl_st;

namespace hack::http {

// How long a client may send or take nothing. Load balancers keep an idle connection for a minute, and a call
// fails if they send it just as the daemon closes.
inline constexpr std::chrono::seconds kPatience(75);

// One client's socket, with or without TLS. One thread at a time uses it, but for HasGone().
class Connection {
 public:
  explicit Connection(int socket);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  int socket() const { return socket_; }

  // Returns false if the handshake fails.
  bool StartTls(ssl_ctx_st& context);
  // These return the count of bytes, or less than 1 at the end, at an error and after kPatience.
  std::ptrdiff_t Read(char* bytes, std::size_t size);
  std::ptrdiff_t Write(std::string_view bytes);
  bool HasGone() const;

  // Makes it the last that Connections would close to make room.
  void BeginRequest() { request_start_ = std::chrono::steady_clock::now(); }
  // Says that nothing more will be written, and discards for a short time what the client still sends.
  // Closing at once would reset the connection, and the client might lose the response that refused its body.
  void Finish();

 private:
  friend class Connections;

  std::ptrdiff_t Waiting(const auto& transfer);

  const int socket_;
  ssl_st* tls_ = nullptr;
  std::atomic<bool> waits_for_client_ = true;
  std::atomic<std::chrono::steady_clock::time_point> request_start_ = std::chrono::steady_clock::now();
  bool is_evicted_ = false;  // guarded by the mutex of Connections
};

// Gives each open connection a thread at once, so that none waits behind idle or slow ones. At the limit, a
// new connection takes the place of the one whose client has been longest over a request, or over starting
// one. Thread-safe.
class Connections {
 public:
  // `serve` must not throw.
  Connections(std::size_t most, std::function<void(Connection&)> serve)
      : most_(most), serve_(std::move(serve)) {}
  // Gives responses a moment to leave, ends every connection, and waits for the threads.
  ~Connections();

  // Takes the socket over.
  void Add(int socket);

 private:
  using Open = std::list<Connection>;

  bool MakeRoom();
  void Work();

  const std::size_t most_;
  const std::function<void(Connection&)> serve_;

  std::mutex mutex_;  // guards all below
  Open open_;
  std::deque<Open::iterator> unserved_;
  std::size_t threads_ = 0;
  std::size_t free_threads_ = 0;  // each is about to take one of `unserved_`, or waits for one
  bool is_closing_ = false;
  std::condition_variable has_work_;
  std::condition_variable thread_ended_;
};

}  // namespace hack::http
