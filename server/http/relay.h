#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "server/http/exchange.h"

namespace hack::http {

// Turns a function that pushes bytes into a source that is pulled, by running it on a thread of its own. The
// operations push their responses and pull their requests, and the HTTP library wants the opposite.
class Relay {
 public:
  // `produce` must not throw. It runs at most one piece ahead.
  explicit Relay(std::function<void(const Sink&)> produce);
  // Makes the sink return false, and waits for `produce` to return.
  ~Relay();

  // Nothing once `produce` has returned.
  std::optional<std::string> Next();

 private:
  bool Put(std::string_view bytes);

  std::mutex mutex_;  // guards the three below
  std::optional<std::string> piece_;
  bool has_ended_ = false;
  bool is_abandoned_ = false;
  std::condition_variable changed_;
  std::thread producer_;
};

}  // namespace hack::http
