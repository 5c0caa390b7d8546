#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <vector>

namespace hack {

// Calls visit(i) for each i below `count`. The caller is one of the threads.
inline void ForEachOnThreads(std::size_t count, std::size_t threads,
                             const std::function<void(std::size_t)>& visit) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> running(std::min(count, threads));
  for (std::future<void>& thread : running) {
    thread = std::async(&thread == running.data() ? std::launch::deferred : std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) visit(index);
    });
  }
  for (std::future<void>& thread : running) thread.get();
}

}  // namespace hack
