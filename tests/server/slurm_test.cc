// What Slurm says where it cannot be staged: in newer versions, and with accounting. tests/cluster/ has a
// real one.

#include <absl/strings/str_split.h>

#include "server/executors/cluster.h"
#include "tests/core/throws.h"
#include "tests/scratch.h"

namespace hack {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class SlurmTest : public testing::Test {
 protected:
  SlurmTest() : path_(std::getenv("PATH")) {
    setenv("PATH", (scratch.path().string() + ":" + path_).c_str(), 1);
    Refuse("false", "");
  }
  ~SlurmTest() override { setenv("PATH", path_.c_str(), 1); }

  void Install(const char* program, const std::string& script) {
    WriteFile(scratch / program, "#!/bin/sh\n" + script);
    permissions(scratch / program, std::filesystem::perms::owner_all);
  }

  // `condition` is a shell command.
  void Refuse(const std::string& condition, const std::string& reason) {
    Install(
        "sbatch",
        R"([ "$1" = --version ] && exit 0; printf '%s\n' "$@" >"$(dirname "$0")/asked"; if )" + condition +
            "; then echo 'sbatch: error: " + reason +
            "\nsbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit "
            "limit, user'\\''s size and/or time limits)' >&2; exit 1; fi");
  }

  void List(const std::string& lines) { Install("squeue", "echo '" + lines + "'"); }
  std::vector<std::string> Asked() const { return absl::StrSplit(ReadFile(scratch / "asked"), '\n'); }

  Scratch scratch;
  Batch batch{.name = "b", .count = 4, .cores = 2, .memory = 1 << 30};

 private:
  std::string path_;
};

TEST_F(SlurmTest, ADeathIsSeenInEitherFormatOfExitCodes) {
  for (const char* lines :
       {"7|0|FAILED|32512|NonZeroExitCode|\n7|1|FAILED|9|JobLaunchFailure|\n7|2|RUNNING|0|None|",
        "7|0|FAILED|127:0|NonZeroExitCode|\n7|1|FAILED|0:9|RaisedSignal|\n7|2|STOPPED|0:0|None|"}) {
    List(lines);
    const BatchState state = MakeSlurm({})->Poll("b");
    EXPECT_THAT(state.deaths, ElementsAre(testing::FieldsAre(0, "7_0", HasSubstr("no hackd at that path")),
                                          testing::FieldsAre(1, "7_1", HasSubstr("killed"))));
    EXPECT_THAT(state.running, ElementsAre(2));
  }
}

TEST_F(SlurmTest, EveryLimitOnSubmittedJobsPassesAndAsksForASmallerArray) {
  for (const char* limit : {"AssocMaxSubmitJobLimit", "QOSMaxSubmitJobPerUserLimit",
                            "MaxSubmitJobsPerAccount", "AssocGrpSubmitJobsLimit", "QOSGrpSubmitJobsLimit"}) {
    Refuse("true", limit);
    EXPECT_THAT([&] { MakeSlurm({})->Submit(batch); },
                testing::Throws<ClusterBusy>(testing::Property(&ClusterBusy::may_take_fewer, true)));
  }
  Refuse("true", "QOSMaxWallDurationPerJobLimit");
  EXPECT_THAT([&] { MakeSlurm({})->Submit(batch); }, Not(testing::Throws<ClusterBusy>()));
}

TEST_F(SlurmTest, APartitionThatRefusesAJobWithoutAGpuIsAskedForOne) {
  Refuse(R"(! echo "$@" | grep -q -e --gres)", "QOSMinGRES");
  EXPECT_THAT([&] { MakeSlurm({})->Submit(batch); }, ThrowsError("QOSMinGRES"));
  batch.may_have_gpu = true;
  MakeSlurm({})->Submit(batch);
  EXPECT_THAT(Asked(), Contains("--gres=gpu:1"));
}

TEST_F(SlurmTest, SoIsOneThatNeverStartsSuchAJob) {
  batch.may_have_gpu = true;
  const std::unique_ptr<Cluster> slurm = MakeSlurm({.partition = "gpu", .cpu_partition = "cpu"});
  slurm->Submit(batch);
  EXPECT_THAT(Asked(), testing::AllOf(Contains("--partition=cpu"), Not(Contains(StartsWith("--gres")))));
  List("7|0|PENDING|0:0|QOSMinGRES|");
  for (const char* name : {"b", "another job's"}) EXPECT_TRUE(slurm->Poll(name).is_over);
  slurm->Submit(batch);
  EXPECT_THAT(Asked(), testing::IsSupersetOf({"--partition=gpu", "--gres=gpu:1"}));
  EXPECT_THAT(slurm->Poll("b").waiting, HasSubstr("QOSMinGRES"));
}

TEST_F(SlurmTest, TheOperatorsWayOfAskingTakesThePlaceOfOurs) {
  batch.has_gpu = true;
  MakeSlurm({.more = {"--mem-per-gpu=2G", "--cpus-per-gpu=2", "--gpus=1"}})->Submit(batch);
  for (const char* ours : {"--mem=", "--cpus-per-task", "--gres"})
    EXPECT_THAT(Asked(), Not(Contains(StartsWith(ours))));
}

}  // namespace
}  // namespace hack
