#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

#include "server/serving/memory_budget.h"
#include "server/serving/shared_cache.h"

namespace hack {
namespace {

TEST(SharedCache, DropsTheLeastRecentlyUsedToStayInBudget) {
  SharedCache<int> cache(100);
  int made = 0;
  const auto get = [&](int key) {
    return *cache.Get(key, 40, [&] { return std::make_shared<const int>(++made); });
  };
  EXPECT_EQ(get(1), 1);
  EXPECT_EQ(get(2), 2);
  EXPECT_EQ(get(1), 1);
  EXPECT_EQ(get(3), 3);
  EXPECT_EQ(get(1), 1);
  EXPECT_EQ(get(2), 4);
  cache.Forget(2);
  EXPECT_EQ(get(2), 5);
}

TEST(MemoryBudget, ClaimsNeverAddUpToMoreThanItHas) {
  MemoryBudget budget(100);
  std::atomic<int> held = 0;
  std::atomic<int> excesses = 0;
  {
    std::vector<std::jthread> callers;
    for (const int bytes : {30, 30, 50, 60, 500}) {
      callers.emplace_back([&, bytes] {
        for (int i = 0; i < 200; ++i) {
          const MemoryBudget::Claim claim(budget, bytes);
          held += std::min(bytes, 100);
          if (held > 100) ++excesses;
          std::this_thread::yield();
          held -= std::min(bytes, 100);
        }
      });
    }
  }
  EXPECT_EQ(excesses, 0);
}

}  // namespace
}  // namespace hack
