#include "server/executors/cluster_executor.h"

#include <functional>
#include <set>

#include "server/store/store.h"
#include "tests/core/throws.h"
#include "tests/scratch.h"

namespace hack {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

std::vector<Task> Tasks(const std::vector<double>& weights) {
  std::vector<Task> tasks(weights.size());
  for (std::size_t i = 0; i < tasks.size(); ++i) tasks[i] = {.weight = weights[i], .key = std::to_string(i)};
  return tasks;
}

TEST(ShareOut, BalancesByWeightAndSpreadsTheHeaviestOverWorkers) {
  EXPECT_EQ(ShareOut(Tasks({1, 6, 2, 3}), 2, 1), (Shares{{"1"}, {"3", "2", "0"}}));
  EXPECT_EQ(ShareOut(Tasks({9, 8, 2, 1}), 2, 2), (Shares{{"0"}, {"2"}, {"1"}, {"3"}}));
}

// What the cluster has been asked, and how it answers.
struct Ledger {
  std::vector<Batch> submitted;
  std::set<std::string> live;
  std::vector<int> ended;
  int busy_submissions = 0;
  int largest = INT32_MAX;
  std::function<BatchState()> poll;
};

class FakeCluster final : public Cluster {
 public:
  explicit FakeCluster(Ledger& ledger) : ledger_(ledger) {}
  std::string Title() const override { return "batch"; }
  void Submit(const Batch& batch) override {
    if (batch.count > ledger_.largest) throw ClusterBusy("too many", /*may_take_fewer=*/true);
    ledger_.live.insert(ledger_.submitted.emplace_back(batch).name);
    if (ledger_.busy_submissions-- > 0) throw ClusterBusy("timed out");
  }
  BatchState Poll(const std::string& /*name*/) override { return ledger_.poll(); }
  void End(const std::string& /*name*/, int index) override { ledger_.ended.push_back(index); }
  void Remove(const std::string& name) override { ledger_.live.erase(name); }

 private:
  Ledger& ledger_;
};

class ClusterExecutorTest : public testing::Test {
 protected:
  ClusterExecutorTest() {
    DatasetStore& datasets = store.datasets();
    const std::int64_t upload = datasets.CreateUpload({"p", "d"}, "");
    const std::vector<NewItem> items{
        {.path = "a", .class_name = "c", .hash = Sha256("a"), .content = "a", .size = 1}};
    datasets.Append("p", upload, items, {.images = 1, .classes = 1});
    job = store.jobs().Create(datasets.FinishUpload("p", upload), "m", {}, "").id;
  }

  // With a new executor, as after a restart.
  void RunFit(const std::vector<double>& weights = {2, 1}) {
    executor = std::make_unique<ClusterExecutor>(Fleet{.cluster = fake,
                                                       .jobs = store.jobs(),
                                                       .capacity = capacity,
                                                       .most_workers = 2,
                                                       .most_silence = most_silence,
                                                       .first_poll = std::chrono::milliseconds(1)},
                                                 claim);
    executor->Run({job, "fit", Tasks(weights)}, JobLog(store.jobs(), job), stop.get_token());
  }

  std::string TokenOf(std::size_t batch, int share) const {
    return cluster.submitted.at(batch).token + "/" + std::to_string(share);
  }

  void Work(int share) { Work(TokenOf(cluster.submitted.size() - 1, share)); }

  void Work(const std::string& token) {
    while (const std::optional<Lease> lease = executor->board().Take(token))
      executor->board().Finish({token, lease->task.key});
  }

  Scratch scratch;
  Store store{scratch / "data"};
  std::int64_t job = 0;
  Capacity capacity{.devices = {{}}, .resources = {.cores = 1, .memory = 1 << 30}};
  Ledger cluster;
  FakeCluster fake{cluster};
  FairShare pool{{.cores = 2}, 600};
  FairShare::Claim claim{pool, "p", 1};
  double most_silence = 1000;
  std::stop_source stop;
  std::unique_ptr<ClusterExecutor> executor;
};

TEST_F(ClusterExecutorTest, AWorkerThatKeepsDyingFailsTheJobWithTheClustersWords) {
  cluster.poll = [&] {
    Work(0);
    return BatchState{.is_over = true, .deaths = {{1, "7_1", "out of memory"}}};
  };
  EXPECT_THAT([&] { RunFit(); }, ThrowsError("died 3 times in the fit stage: out of memory"));
  EXPECT_THAT(cluster.submitted, SizeIs(1));
  EXPECT_THAT(cluster.live, IsEmpty());
}

TEST_F(ClusterExecutorTest, WhatACancelledBatchLeftGoesIntoAnother) {
  cluster.poll = [&] {
    Work(0);
    return BatchState{.is_over = true};
  };
  RunFit();
  EXPECT_THAT(cluster.submitted,
              ElementsAre(testing::Field(&Batch::count, 2), testing::Field(&Batch::count, 1)));
  EXPECT_THAT(store.jobs().Batches(), IsEmpty());

  cluster.poll = [] { return BatchState{.is_over = true}; };
  EXPECT_THAT([&] { RunFit(); }, ThrowsError("ended with work left"));
}

TEST_F(ClusterExecutorTest, ASilentClusterIsWaitedForAndShownAsTheReason) {
  cluster.poll = [&] {
    if (executor->board().Shown().waiting != "no answer") throw Error(ErrorCode::kConflict, "no answer");
    Work(0);
    Work(1);
    return BatchState{};
  };
  RunFit();
  EXPECT_THAT(cluster.submitted, SizeIs(1));
}

TEST_F(ClusterExecutorTest, ASubmissionThatTimesOutIsWithdrawnAndMadeAgain) {
  cluster.busy_submissions = 4;
  cluster.poll = [&] {
    EXPECT_THAT(cluster.live, ElementsAre(cluster.submitted.back().name));
    Work(0);
    Work(1);
    return BatchState{};
  };
  RunFit();
  EXPECT_THAT(cluster.submitted, SizeIs(5));
}

TEST_F(ClusterExecutorTest, ABatchThatIsTooLargeIsMadeSmaller) {
  cluster.largest = 1;
  cluster.poll = [&] {
    Work(0);
    return BatchState{};
  };
  RunFit();
  EXPECT_THAT(cluster.submitted, ElementsAre(testing::Field(&Batch::count, 1)));
}

TEST_F(ClusterExecutorTest, ASilentWorkersTasksGoIntoABatchBesideTheOthers) {
  most_silence = 0.2;
  cluster.poll = [&] {
    if (cluster.submitted.size() == 1) {
      executor->board().Hear(TokenOf(0, 0));
    } else if (!executor->board().IsDone()) {
      EXPECT_FALSE(executor->board().Take(TokenOf(0, 1)));
      Work(TokenOf(0, 0));
      Work(TokenOf(1, 0));
    }
    return BatchState{.running = {0, 1}};
  };
  RunFit();
  EXPECT_THAT(cluster.ended, ElementsAre(1));
  EXPECT_THAT(cluster.submitted, SizeIs(2));
  EXPECT_THAT(cluster.live, IsEmpty());
}

TEST_F(ClusterExecutorTest, AWorkerThatWaitsInTheClustersQueueIsNotSilent) {
  most_silence = 0.01;
  int polls = 0;
  cluster.poll = [&] {
    if (++polls == 10) {
      Work(0);
      Work(1);
    }
    return BatchState{.waiting = "Priority"};
  };
  RunFit();
  EXPECT_THAT(cluster.submitted, SizeIs(1));

  cluster.poll = [] { return BatchState{.running = {0, 1}}; };
  EXPECT_THAT([&] { RunFit(); }, ThrowsError("has never reached the daemon"));
}

TEST_F(ClusterExecutorTest, AJobGivesAWorkerUpToAnotherProjectAndGetsOneAgain) {
  std::optional<FairShare::Claim> other;
  bool has_given_way = false;
  cluster.poll = [&] {
    TaskBoard& board = executor->board();
    if (!other && !has_given_way) {
      board.Take(TokenOf(0, 1));
      other.emplace(pool, "q", 2).Ask({.cores = 1}, 1);
    } else if (!has_given_way && board.Report({TokenOf(0, 1), "1"}, 0.5)) {
      has_given_way = !board.Take(TokenOf(0, 1));
      EXPECT_THAT(cluster.submitted, SizeIs(1));
      other.reset();
    } else if (cluster.submitted.size() == 2 && !board.IsDone()) {
      Work(TokenOf(0, 0));
      Work(TokenOf(1, 0));
    }
    return board.IsDone() ? BatchState{} : BatchState{.running = {0, 1}};
  };
  RunFit();
  EXPECT_TRUE(has_given_way);
}

TEST_F(ClusterExecutorTest, AJobThatBeganWithFewWorkersSpreadsOut) {
  std::optional<FairShare::Claim> other(std::in_place, pool, "q", 2);
  other->Ask({.cores = 1}, 1);
  cluster.poll = [&] {
    other.reset();
    if (cluster.submitted.size() == 2 && !executor->board().IsDone()) {
      Work(TokenOf(0, 0));
      EXPECT_EQ(executor->board().UnfinishedCount(), 2);
      Work(TokenOf(1, 0));
    }
    return BatchState{};
  };
  RunFit({1, 1, 1, 1});
}

TEST_F(ClusterExecutorTest, CancellingEndsTheBatchAndItsToken) {
  cluster.poll = [&] {
    stop.request_stop();
    return BatchState{.running = {0, 1}};
  };
  EXPECT_THAT([&] { RunFit(); }, ThrowsError("stopped"));
  EXPECT_THAT(cluster.live, IsEmpty());
  EXPECT_THAT([&] { Work(0); }, ThrowsError("no longer running"));
}

TEST_F(ClusterExecutorTest, TheNextDaemonGoesOnWithTheSameBatch) {
  cluster.poll = [&] {
    executor->Drain();
    stop.request_stop();
    return BatchState{.running = {0, 1}};
  };
  EXPECT_THAT([&] { RunFit(); }, ThrowsError("stopped"));
  EXPECT_THAT(cluster.live, SizeIs(1));

  stop = {};
  cluster.poll = [&] {
    Work(0);
    Work(1);
    return BatchState{};
  };
  RunFit();
  EXPECT_THAT(cluster.submitted, SizeIs(1));
  EXPECT_THAT(cluster.live, IsEmpty());
}

}  // namespace
}  // namespace hack
