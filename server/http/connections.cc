#include "server/http/connections.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

namespace hack::http {
namespace {

constexpr std::chrono::seconds kLongestLinger(10);
constexpr std::chrono::seconds kLingerSilence(2);
constexpr std::chrono::milliseconds kTimeToSend(500);  // for responses that are on their way at the end
constexpr std::chrono::seconds kThreadIdleTime(10);

void SetTimeout(int socket, int option, std::chrono::seconds timeout) {
  const timeval value{.tv_sec = timeout.count()};
  setsockopt(socket, SOL_SOCKET, option, &value, sizeof(value));
}

}  // namespace

Connection::Connection(int socket) : socket_(socket) {
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  setsockopt(socket_, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
  SetTimeout(socket_, SO_RCVTIMEO, kPatience);
  SetTimeout(socket_, SO_SNDTIMEO, kPatience);
}

Connection::~Connection() {
  SSL_free(tls_);
  close(socket_);
}

// A socket with a timeout is interrupted when the process is stopped and continued.
std::ptrdiff_t Connection::Waiting(const auto& transfer) {
  waits_for_client_ = true;
  std::ptrdiff_t count = 0;
  do {
    if (tls_ != nullptr) ERR_clear_error();
    errno = 0;
    count = transfer();
  } while (count < 0 && errno == EINTR);
  waits_for_client_ = false;
  return count;
}

bool Connection::StartTls(ssl_ctx_st& context) {
  tls_ = SSL_new(&context);
  return tls_ != nullptr && SSL_set_fd(tls_, socket_) == 1 && Waiting([&] { return SSL_accept(tls_); }) == 1;
}

std::ptrdiff_t Connection::Read(char* bytes, std::size_t size) {
  return Waiting([&] {
    return tls_ != nullptr ? SSL_read(tls_, bytes, static_cast<int>(size)) : recv(socket_, bytes, size, 0);
  });
}

std::ptrdiff_t Connection::Write(std::string_view bytes) {
  const std::string_view first = bytes.substr(0, 1 << 20);
  return Waiting([&] {
    return tls_ != nullptr ? SSL_write(tls_, first.data(), static_cast<int>(first.size()))
                           : send(socket_, first.data(), first.size(), MSG_NOSIGNAL);
  });
}

bool Connection::HasGone() const {
  pollfd watched{.fd = socket_, .events = POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

void Connection::Finish() {
  waits_for_client_ = true;
  SetTimeout(socket_, SO_SNDTIMEO, kLingerSilence);
  SetTimeout(socket_, SO_RCVTIMEO, kLingerSilence);
  if (tls_ != nullptr && SSL_is_init_finished(tls_) == 1) SSL_shutdown(tls_);
  shutdown(socket_, SHUT_WR);
  const auto deadline = std::chrono::steady_clock::now() + kLongestLinger;
  std::array<char, 16 << 10> discarded;
  while (recv(socket_, discarded.data(), discarded.size(), 0) > 0) {
    if (std::chrono::steady_clock::now() > deadline) return;
  }
}

Connections::~Connections() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  has_work_.notify_all();
  const auto have_ended = [this] { return threads_ == 0; };
  for (const Connection& connection : open_) shutdown(connection.socket(), SHUT_RD);
  thread_ended_.wait_for(lock, kTimeToSend, have_ended);
  for (const Connection& connection : open_) shutdown(connection.socket(), SHUT_RDWR);
  thread_ended_.wait(lock, have_ended);
}

bool Connections::MakeRoom() {
  if (open_.size() < most_) return true;
  std::size_t staying = 0;
  Connection* slowest = nullptr;
  for (Connection& connection : open_) {
    if (connection.is_evicted_) continue;
    ++staying;
    if (connection.waits_for_client_ &&
        (slowest == nullptr || connection.request_start_.load() < slowest->request_start_.load()))
      slowest = &connection;
  }
  if (staying < most_) return true;
  if (slowest == nullptr) return false;
  slowest->is_evicted_ = true;
  shutdown(slowest->socket(), SHUT_RDWR);
  return true;
}

void Connections::Add(int socket) {
  const std::scoped_lock lock(mutex_);
  if (!MakeRoom()) return static_cast<void>(close(socket));
  unserved_.push_back(open_.emplace(open_.end(), socket));
  if (free_threads_ >= unserved_.size()) return has_work_.notify_one();
  try {
    std::thread([this] { Work(); }).detach();
    ++threads_;
    ++free_threads_;
  } catch (const std::system_error& error) {
    spdlog::warn("an HTTP connection is dropped, since there is no thread for it: {}", error.what());
    unserved_.pop_back();
    open_.pop_back();
  }
}

// A thread stays for the next connection, since LibTorch sets some things up once for each thread.
void Connections::Work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    has_work_.wait_for(lock, kThreadIdleTime, [this] { return !unserved_.empty() || is_closing_; });
    --free_threads_;
    if (unserved_.empty()) break;
    const auto connection = unserved_.front();
    unserved_.pop_front();
    lock.unlock();
    serve_(*connection);
    lock.lock();
    open_.erase(connection);
    ++free_threads_;
  }
  --threads_;
  thread_ended_.notify_all();
}

}  // namespace hack::http
