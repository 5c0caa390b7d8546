// How a worker shares its card and its cores among tasks.

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <latch>

#include "server/jobs/card_records.h"
#include "server/stages/batcher.h"
#include "server/stages/crew.h"
#include "server/worker/rationing.h"
#include "tests/core/pictures.h"

namespace hack {
namespace {

TEST(Rationing, GivesUpCompanyThenWholeBatchesThenTheCard) {
  Rationing rationing(10);
  {
    Rationing::Turn first(rationing);
    Rationing::Turn second(rationing);
    const Rationing::Turn third(rationing);
    EXPECT_EQ(first.RanOut(), "with 1 at a time");
    EXPECT_EQ(second.RanOut(), "");
  }
  for (int parts = 1; parts <= Rationing::kMostParts; parts *= 2) {
    Rationing::Turn alone(rationing);
    EXPECT_EQ(alone.parts(), parts);
    EXPECT_FALSE(alone.is_on_cpu());
    alone.RanOut();
  }
  const Rationing::Turn last(rationing);
  EXPECT_TRUE(last.is_on_cpu());
  EXPECT_EQ(Rationing::Turn(rationing).parts(), 1);  // and it does not wait for the other
}

TEST(CardRecords, ACheckLastsAndAFaultEndsWithItsJob) {
  using testing::FieldsAre;
  CardRecords cards;
  EXPECT_THAT(cards.StandingOf(1, "a"), FieldsAre(GpuUse::kGraphs, true));
  cards.NoteCheck("a", GpuUse::kKernels);
  cards.NoteFault(1, "a", GpuUse::kKernels);
  cards.NoteFault(1, "b", GpuUse::kGraphs);
  EXPECT_THAT(cards.StandingOf(1, "b"), FieldsAre(GpuUse::kPlain, false));
  cards.NoteFault(1, "b", GpuUse::kPlain);
  EXPECT_THAT(cards.StandingOf(1, "a"), FieldsAre(GpuUse::kPlain, false));
  EXPECT_THAT(cards.StandingOf(1, "b"), FieldsAre(GpuUse::kNone, false));
  EXPECT_THAT(cards.StandingOf(2, "a"), FieldsAre(GpuUse::kKernels, false));
  EXPECT_THAT(cards.StandingOf(2, "b"), FieldsAre(GpuUse::kGraphs, true));
  cards.LoseAllCardsTogether();
  cards.NoteFault(2, "a", GpuUse::kPlain);
  EXPECT_EQ(cards.StandingOf(2, "b").use, GpuUse::kNone);
}

constexpr FeatureShape kTinyImage{.channels = 1, .side = 2};

TEST(Batcher, FillsBatchesAcrossTasksAndGivesEachImageItsOwnRow) {
  std::atomic<int> part_full = 0;
  Batcher batcher(kTinyImage, 8, [&](const Features& images) {
    part_full += images.size() < 8 ? 1 : 0;
    return images;
  });
  std::latch begun(5);
  const auto task = [&](int number) {
    const Features images = NoiseRows(kTinyImage, 11 + number, 100 * number);
    std::vector<Batcher::Ticket> tickets(images.size());
    {
      Batcher::Feed feed(batcher);
      begun.arrive_and_wait();
      Crew crew(3);
      for (std::size_t i = 0; i < images.size(); ++i)
        crew.Run([&, i] { tickets[i] = feed.Add(images.hash(i), images.row(i)); });
      crew.Finish();
    }
    for (std::size_t i = 0; i < images.size(); ++i)
      EXPECT_THAT(batcher.Redeem(tickets[i]), testing::ElementsAreArray(images.row(i)));
  };
  std::array<std::future<void>, 5> tasks;
  for (int number = 0; number < 5; ++number) tasks[number] = std::async(std::launch::async, task, number);
  for (std::future<void>& running : tasks) running.get();
  EXPECT_EQ(part_full, 1);
}

TEST(Batcher, AFailedBatchFailsEveryTaskThatHasAnImageInIt) {
  Batcher batcher(kTinyImage, 2, [](const Features&) -> Features { throw std::length_error("no room"); });
  const Features image = NoiseRows(kTinyImage, 1, 0);
  const Batcher::Ticket earlier = Batcher::Feed(batcher).Add(image.hash(0), image.row(0));
  Batcher::Feed feed(batcher);
  Crew crew(2);
  crew.Run([&] { feed.Add(image.hash(0), image.row(0)); });
  EXPECT_THROW(crew.Finish(), std::length_error);
  EXPECT_THROW(batcher.Redeem(earlier), std::length_error);
}

}  // namespace
}  // namespace hack
