#include <csignal>

#include "tests/e2e/service.h"

namespace hack {
namespace {

class Jobs : public Service {
 protected:
  void SetUp() override {
    Service::SetUp();
    StartDaemon({"--cores", "1"});
    Run({"dataset", "submit", shapes});
  }

  std::string Detach(const std::string& epochs, const std::string& model = "shapes") {
    const std::string id = Run({"train", "shapes", "--name", model, "--epochs", epochs, "--detach"});
    return id.substr(0, id.find('\n'));
  }

  void WaitForTraining(const std::string& id, int classes_done = 0) {
    WaitUntil("the job trains", [&] {
      const Json progress = Document({"job", "show", id})["progress"];
      return progress["stage"] == "fit" && progress["tasks_done"] >= classes_done && progress["fraction"] > 0;
    });
  }

  std::string State(const std::string& id) { return Document({"job", "show", id})["state"]; }
};

TEST_F(Jobs, CancelStopsARunningOrAQueuedJobAndTheNextRuns) {
  const std::string running = Detach("1000000");
  const std::string queued = Detach("1000000");
  const std::string next = Detach("2");
  WaitForTraining(running);
  EXPECT_EQ(State(queued), "queued");
  EXPECT_EQ(Document({"status"})["queued_jobs"], 2);
  const pid_t worker = daemon->Children().at(0);
  Process watch(Command({"job", "watch", running}));

  Run({"job", "cancel", queued});
  Run({"job", "cancel", running});
  EXPECT_THAT(watch.Wait(), FailsWith(1, "was cancelled"));
  EXPECT_EQ(Run({"job", "watch", next}), "job 3 succeeded: model shapes@1\n");
  EXPECT_TRUE(HasEnded(worker));
  EXPECT_EQ(State(running), "cancelled");
  EXPECT_EQ(Document({"model", "list"}).size(), 1);
  EXPECT_THAT(Try({"job", "cancel", next}), FailsWith(1, "already succeeded"));
  EXPECT_THAT(Try({"job", "show", "99"}), FailsWith(1, "no job '99'"));
}

TEST_F(Jobs, AJobCutShortByARestartGoesOnToTheSameResult) {
  Run({"job", "watch", Detach("400", "calm")});
  const std::string id = Detach("400");
  WaitForTraining(id);
  kill(daemon->pid(), SIGTERM);
  EXPECT_EQ(daemon->Wait().status, 0);
  StartDaemon({"--cores", "1"});
  WaitForTraining(id, 1);
  const std::vector<pid_t> workers = daemon->Children();
  StartDaemon({"--cores", "1"});
  for (const pid_t worker : workers)
    WaitUntil("the worker follows its daemon", [&] { return HasEnded(worker); });
  Run({"dataset", "delete", "shapes"});
  Run({"job", "watch", id});
  EXPECT_EQ(Rows({"ranking", "shapes"}), Rows({"ranking", "calm"}));
  EXPECT_THAT(Run({"job", "logs", id}), HasSubstr("the daemon restarted"));
}

TEST_F(Jobs, AWorkerThatDiesIsReplacedButNotForever) {
  const std::string id = Detach("1000000");
  for (int death = 0; death < 3; ++death) {
    WaitForTraining(id);
    const pid_t worker = daemon->Children().at(0);
    kill(worker, SIGKILL);
    WaitUntil("the daemon notices",
              [&] { return !std::filesystem::exists("/proc/" + std::to_string(worker)); });
  }
  EXPECT_THAT(Try({"job", "watch", id}), FailsWith(1, "a worker died 3 times in the fit stage: killed"));
  Run({"train", "shapes", "--epochs", "1"});
}

TEST_F(Jobs, AFailedJobSaysWhy) {
  StartDaemon({"--memory", "200MiB"});
  EXPECT_THAT(Try({"train", "shapes"}), FailsWith(1, "is allowed 200 MiB"));
  const Json job = Document({"job", "list"}).at(0);
  EXPECT_EQ(job["state"], "failed");
  EXPECT_THAT(job["error"].get<std::string>(), HasSubstr("lower --batch-size"));
  EXPECT_THAT(Document({"model", "list"}), IsEmpty());
}

}  // namespace
}  // namespace hack
