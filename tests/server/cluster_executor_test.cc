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
  int busy_submissions = 0;
  std::function<BatchState()> poll;
};

class FakeCluster final : public Cluster {
 public:
  explicit FakeCluster(Ledger& ledger) : ledger_(ledger) {}
  std::string Title() const override { return "batch"; }
  void Submit(const Batch& batch) override {
    ledger_.live.insert(ledger_.submitted.emplace_back(batch).name);
    if (ledger_.busy_submissions-- > 0) throw ClusterBusy("timed out");
  }
  BatchState Poll(const std::string& /*name*/) override { return ledger_.poll(); }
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
  void RunFit() {
    executor = std::make_unique<ClusterExecutor>(
        store.jobs(), capacity, std::make_unique<FakeCluster>(cluster),
        Fleet{.most_workers = 2, .first_poll = std::chrono::milliseconds(1)});
    executor->Run({job, "fit", Tasks({2, 1})}, JobLog(store.jobs(), job), stop.get_token());
  }

  void Work(int share) {
    const std::string token = cluster.submitted.back().token + "/" + std::to_string(share);
    while (const std::optional<Lease> lease = executor->board().Take(token))
      executor->board().Finish({token, lease->task.key});
  }

  Scratch scratch;
  Store store{scratch / "data"};
  std::int64_t job = 0;
  Capacity capacity{.devices = {{}}, .resources = {.cores = 1, .memory = 1 << 30}};
  Ledger cluster;
  std::stop_source stop;
  std::unique_ptr<ClusterExecutor> executor;
};

TEST_F(ClusterExecutorTest, AWorkerThatKeepsDyingFailsTheJobWithTheClustersWords) {
  cluster.poll = [] { return BatchState{.is_over = true, .deaths = {{1, "7_1", "out of memory"}}}; };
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
    if (executor->board().ProgressOf(job).waiting != "no answer")
      throw Error(ErrorCode::kConflict, "no answer");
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

TEST_F(ClusterExecutorTest, CancellingEndsTheBatchAndItsToken) {
  cluster.poll = [&] {
    stop.request_stop();
    return BatchState{.running = 2};
  };
  EXPECT_THAT([&] { RunFit(); }, ThrowsError("stopped"));
  EXPECT_THAT(cluster.live, IsEmpty());
  EXPECT_THAT([&] { Work(0); }, ThrowsError("no longer running"));
}

TEST_F(ClusterExecutorTest, TheNextDaemonGoesOnWithTheSameBatch) {
  cluster.poll = [&] {
    executor->Drain();
    stop.request_stop();
    return BatchState{.running = 2};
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
