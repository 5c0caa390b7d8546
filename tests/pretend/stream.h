#pragma once

// What a thread has queued on its card. Work is done at once, and during a capture it is recorded too.

#include <c10/util/Exception.h>

#include <functional>
#include <vector>

namespace hack::pretend {

using Tape = std::vector<std::function<void()>>;

struct Stream {
  static Stream& OfThisThread() {
    thread_local Stream stream;
    return stream;
  }

  void Launch(std::function<void()> work) const {
    work();
    if (tape != nullptr) tape->push_back(std::move(work));
  }

  void Wait(const char* what) const { TORCH_CHECK(tape == nullptr, what, " cannot be captured"); }

  Tape* tape = nullptr;             // set during a capture
  bool may_call_libraries = false;  // as gpu::BetweenCaptures() says
};

}  // namespace hack::pretend
