#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

#include "server/serving/combiner.h"
#include "server/serving/decoding_room.h"
#include "server/serving/memory_budget.h"
#include "server/serving/shared_cache.h"
#include "tests/core/throws.h"

namespace hack {
namespace {

TEST(SharedCache, DropsTheLeastRecentlyUsedToStayInBudget) {
  SharedCache<int> cache(100);
  int made = 0;
  const auto get = [&](int key) {
    return *cache.Get(key, {40}, [&] { return std::make_shared<const int>(++made); });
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

TEST(SharedCache, CountsWhatIsHeldAndEachSharedPartOnce) {
  SharedCache<int> cache(100);
  const auto get = [&](int key, const Cost& cost) {
    return cache.GetWithinBudget(key, cost, [&] { return std::make_shared<const int>(key); });
  };
  auto first = get(1, {10, 7, 60});
  auto second = get(2, {10, 7, 60});
  EXPECT_EQ(cache.Bytes(), 80);
  EXPECT_EQ(get(3, {40}), nullptr);
  first.reset();
  EXPECT_EQ(get(3, {40}), nullptr);
  second.reset();
  EXPECT_NE(get(3, {40}), nullptr);
  EXPECT_EQ(cache.Bytes(), 40);
}

TEST(Combiner, DoesEachJobOnceInBatchesOfThoseThatWaited) {
  std::atomic<int> running = 0;
  std::atomic<int> batches = 0;
  Combiner<int> combiner(2, 5, [&](std::span<int* const> jobs) {
    EXPECT_LE(++running, 2);
    EXPECT_LE(jobs.size(), 5);
    ++batches;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    for (int* const job : jobs) ++*job;
    --running;
  });
  std::vector<int> counts(16);
  {
    std::vector<std::jthread> callers;
    callers.reserve(counts.size());
    for (int& count : counts) {
      callers.emplace_back([&] {
        for (int i = 0; i < 50; ++i) combiner.Run(count);
      });
    }
  }
  EXPECT_EQ(counts, std::vector(16, 50));
  EXPECT_LT(batches, 16 * 50);
}

TEST(Combiner, GoesOnAfterABatchFails) {
  Combiner<int> combiner(1, 5, [](std::span<int* const> jobs) {
    if (++*jobs[0] == 1) throw std::runtime_error("first");
  });
  int job = 0;
  EXPECT_THROW(combiner.Run(job), std::runtime_error);
  combiner.Run(job);
  EXPECT_EQ(job, 2);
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

TEST(DecodingRoom, ASmallImageDoesNotWaitForLargeOnesWhichBorrowWhatTheyLack) {
  constexpr std::uint64_t kMiB = 1 << 20;
  std::uint64_t borrowed = 0;
  DecodingRoom room({.own_bytes = 256 * kMiB, .most_bytes = 1536 * kMiB, .borrow = [&](std::uint64_t bytes) {
                       borrowed = bytes;
                       return nullptr;
                     }});
  const DecodingRoom::Claim large(room, {.width = 10'000, .height = 10'000, .format = "PNG"});
  EXPECT_EQ(borrowed, 1'000'000'000 - 96 * kMiB);
  const DecodingRoom::Claim photograph(room, {.width = 4000, .height = 3000, .format = "JPEG"});
  const DecodingRoom::Claim small(room, {.width = 640, .height = 480, .format = "PNG"});
  EXPECT_THAT(
      [&] {
        DecodingRoom::Claim(room, {.width = 20'000, .height = 10'000, .format = "PNG", .sample_bytes = 2});
      },
      ThrowsError("past the 1536 MiB that there are for it (hackd --memory)"));
}

}  // namespace
}  // namespace hack
