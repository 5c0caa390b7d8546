#include "server/executors/queue_board.h"
#include "server/executors/share_board.h"
#include "server/jobs/capacity.h"
#include "tests/core/throws.h"
#include "tests/scratch.h"

namespace hack {
namespace {

constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;
constexpr Resources kMachine{.cores = 64, .memory = 512 * kGiB};

TEST(Resources, TakesTheTightestOfACgroupAndItsAncestors) {
  const Scratch root;
  WriteFile(root / "membership", "0::/jobs/42/step\n");
  WriteFile(root / "fs/jobs/memory.max", "8589934592\n");
  WriteFile(root / "fs/jobs/42/cpu.max", "350000 100000\n");
  WriteFile(root / "fs/jobs/42/step/cpu.max", "max 100000\n");
  WriteFile(root / "fs/jobs/42/step/memory.max", "max\n");
  WriteFile(root / "fs/jobs/43/memory.max", "1000\n");
  const Resources resources = WithinCgroups(kMachine, root / "membership", root / "fs");
  EXPECT_EQ(resources.cores, 3);
  EXPECT_EQ(resources.memory, 8 * kGiB);
}

// A container's own cgroup is mounted at the top, under a path that names the host's.
TEST(Resources, ReadsVersionOneInAContainer) {
  const Scratch root;
  WriteFile(root / "membership", "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n");
  WriteFile(root / "fs/memory/memory.limit_in_bytes", "2147483648\n");
  WriteFile(root / "fs/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  WriteFile(root / "fs/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  const Resources resources = WithinCgroups(kMachine, root / "membership", root / "fs");
  EXPECT_EQ(resources.cores, 1);
  EXPECT_EQ(resources.memory, 2 * kGiB);
  WriteFile(root / "fs/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(WithinCgroups(kMachine, root / "membership", root / "fs").cores, 64);
}

TEST(Capacity, SharesCoresAmongTheClassesThatFitInMemory) {
  const Capacity capacity{.resources = {.cores = 8, .memory = 16 * kGiB}};
  EXPECT_EQ(capacity.ThreadsPerClass(10, kGiB), 1);
  EXPECT_EQ(capacity.ThreadsPerClass(2, kGiB), 4);
  EXPECT_EQ(capacity.ThreadsPerClass(10, 5 * kGiB), 4);
  EXPECT_EQ(capacity.Workers(1, kGiB), 8);
  EXPECT_EQ(capacity.Workers(1, 5 * kGiB), 2);
  EXPECT_EQ(capacity.Workers(16, 15 * kGiB), 1);
}

TEST(Capacity, GivesEachGpuOneProcessAndKeepsMemoryForScoring) {
  const Capacity capacity{.devices = {{true, 0}, {true, 1}},
                          .resources = kMachine,
                          .tasks_per_worker = 4,
                          .gpu_memory = 8 * kGiB,
                          .scores_on_gpu = true};
  EXPECT_EQ(capacity.Workers(1, kGiB), 8);
  EXPECT_THAT(capacity.Seats(7), testing::ElementsAre(4, 3));
  EXPECT_EQ(capacity.GpuMemoryOf(0), 6 * kGiB);
  EXPECT_EQ(capacity.GpuMemoryOf(1), 8 * kGiB);
  EXPECT_EQ(capacity.PortionOf({1}, 64, kGiB), (Portion{32, 2 * kGiB, 1}));
  EXPECT_EQ(capacity.Seats(1).size(), 1);
  EXPECT_EQ(Capacity{.resources = kMachine}.Seats(5).size(), 5);
}

TEST(QueueBoard, ADroppedTaskGoesToTheNextWorker) {
  QueueBoard board;
  board.Open({.job_id = 7, .stage = "fit", .tasks = {{.weight = 3, .key = "a"}, {.weight = 1, .key = "b"}}});
  const std::string first = board.Enrol(7);
  ASSERT_TRUE(board.Take(first));
  board.Report({first, "a"}, 0.5);
  EXPECT_EQ(board.Shown(), (Progress{"fit", 0.375, 0, 2}));

  EXPECT_EQ(board.Dismiss(first), 1);
  EXPECT_THAT([&] { board.Finish({first, "a"}); }, ThrowsError("no longer running"));
  const std::string second = board.Enrol(7);
  ASSERT_TRUE(board.Take(second));
  board.Finish({second, "a"});
  EXPECT_EQ(board.Shown(), (Progress{"fit", 0.75, 1, 2}));

  const std::string third = board.Enrol(7);
  ASSERT_TRUE(board.Take(third));
  board.Close();
  EXPECT_THAT([&] { board.Held({third, "b"}); }, ThrowsError("does not hold"));
  EXPECT_FALSE(board.Take(third));
}

TEST(QueueBoard, AWorkerGoesOnToTheNextStageUntilItIsDismissed) {
  QueueBoard board;
  const std::string token = board.Enrol(7);
  for (const char* stage : {"fit", "review"}) {
    board.Open({.stage = stage, .tasks = {{.key = "0"}}});
    ASSERT_TRUE(board.Take(token));
    EXPECT_EQ(board.Held({token, "0"}).workload->stage, stage);
    board.Finish({token, "0"});
  }
  EXPECT_EQ(board.Dismiss(token), 0);
  EXPECT_THAT([&] { board.Take(token); }, ThrowsError("no longer running"));
}

TEST(QueueBoard, AWorkerThatGivesWayHandsItsTaskBackAndKeepsItsProgress) {
  QueueBoard board;
  board.Open({.stage = "fit", .tasks = {{.key = "a"}}});
  const std::string token = board.Enrol(7);
  EXPECT_EQ(JobOfWorkerToken(token), 7);
  ASSERT_TRUE(board.Take(token));
  EXPECT_FALSE(board.Report({token, "a"}, 0.25));
  board.SetResting(token, true);
  EXPECT_TRUE(board.Report({token, "a"}, 0.5));
  board.NoteCheckpoint({token, "a"});
  EXPECT_FALSE(board.IsHeldUp());
  EXPECT_FALSE(board.Take(token));
  EXPECT_TRUE(board.IsHeldUp());
  EXPECT_EQ(board.Waiting(), 1);
  EXPECT_EQ(board.Shown().fraction, 0.5);
  EXPECT_EQ(board.Dismiss(token), 0);
}

TEST(ShareBoard, AShareStartedTwiceFinishesEachTaskOnce) {
  ShareBoard board;
  board.Open({.tasks = {{.key = "a"}, {.key = "b"}, {.key = "c"}}});
  board.AddBatch(Sha256("secret"), {{"done before", "a", "b"}, {"c"}}, 1);
  for (const char* wrong : {"", "secret", "secret/2", "secret/-1", "other/0"})
    EXPECT_THAT([&] { board.Take(wrong); }, ThrowsError("no longer running"));
  EXPECT_THAT([&] { board.Held({"secret/1", "a"}); }, ThrowsError("does not hold"));

  board.Finish({"secret/0", "a"});
  EXPECT_THAT([&] { board.Finish({"secret/0", "a"}); }, ThrowsError("does not hold"));
  board.Finish({"secret/0", "b"});
  EXPECT_FALSE(board.Take("secret/0"));
  EXPECT_EQ(board.UnfinishedCount(), 1);
}

}  // namespace
}  // namespace hack
