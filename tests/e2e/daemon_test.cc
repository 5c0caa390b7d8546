#include "tests/e2e/service.h"

namespace hack {
namespace {

using Daemon = Service;

TEST_F(Daemon, SaysWhichDeviceItChoseAndRefusesOneThatIsNotThere) {
  EXPECT_THAT(daemon->err(), HasSubstr("uses device " + Document({"status"})["device"].get<std::string>()));
  EXPECT_THAT(
      Process({HackdPath(), "--data-dir", scratch / "other", "--device", "cuda"}, {"CUDA_VISIBLE_DEVICES="})
          .Wait(),
      FailsWith(1, "cannot use --device cuda: "));
  EXPECT_THAT(Process({HackdPath(), "--device", "tpu"}).Wait(), FailsWith(2, "auto|cpu|cuda"));
}

TEST(Flags, AnAmountOfMemoryIsAWholeNumberWithAUnit) {
  for (const char* flag : {"--memory", "--gpu-memory"}) {
    for (const char* size : {"8", "0GiB", "1.5GiB"})
      EXPECT_THAT(Process({HackdPath(), flag, size, "check"}).Wait(),
                  FailsWith(2, "such as 8GiB or 1500MiB"));
  }
}

TEST_F(Daemon, SharesNeitherAPortNorASocket) {
  EXPECT_THAT(Process({HackdPath(), "--data-dir", scratch / "b", "--listen", address}).Wait(),
              FailsWith(1, "cannot listen on"));
  const std::string socket = "unix:" + (scratch / "socket").string();
  WriteFile(scratch / "hackd.toml", "listen = \"" + socket + "\"\n");
  const Process first({HackdPath(), "--data-dir", scratch / "b", "--config", scratch / "hackd.toml"});
  WaitUntil("it answers", [&] {
    return Process({HackctlPath(), "status"}, {"HACK_SERVER=" + socket, "HACK_HOME=/dev/null"})
               .Wait()
               .status == 0;
  });
  EXPECT_THAT(Process({HackdPath(), "--data-dir", scratch / "c", "--listen", socket}).Wait(),
              FailsWith(1, "cannot listen on"));
}

TEST_F(Daemon, OneThatIsNotRunningIsAClearError) {
  daemon.reset();
  EXPECT_THAT(Try({"status"}), FailsWith(1, "cannot reach hackd at " + address + ": Connection refused"));
}

TEST_F(Daemon, WrongUsageExitsWithTwo) {
  EXPECT_THAT(Try({}), FailsWith(2, "hackctl --help"));
  EXPECT_THAT(Try({"rnak"}), FailsWith(2, "unexpected 'rnak'"));
  EXPECT_THAT(Try({"rank", shapes}), FailsWith(2, "--out is required"));
  EXPECT_THAT(Try({"train", "shapes", "--epochs", "0"}), FailsWith(2, "--epochs: expected 1 to"));
  EXPECT_THAT(Try({"score", "m", "x", "--class", "a", "--best-class"}), FailsWith(2, "excludes"));
  EXPECT_THAT(Try({"model", "show", "a/b"}), FailsWith(2, "not NAME or NAME@VERSION"));
  EXPECT_THAT(Run({"job", "cancel", "--help"}), HasSubstr("Examples:\n  hackctl job cancel"));
}

TEST_F(Daemon, ThePrivateOneIsSharedLeavesWhenIdleAndComesBack) {
  const std::filesystem::path home = scratch / std::string(120, 'h');  // too long for a socket's path
  const Words environment{"HACK_HOME=" + home.string(), "HACK_IDLE_SECONDS=2"};
  const auto wait_for_exit = [&] {
    const pid_t pid = std::stoi(ReadFile(home / "lock").substr(std::string("process ").size()));
    WaitUntil("the daemon leaves", [&] { return HasEnded(pid); });
    EXPECT_THAT(ReadFile(home / "hackd.log"), HasSubstr("no work for 2 s"));
  };
  Process first({HackctlPath(), "rank", shapes, "--out", scratch / "a", "--epochs", "2"}, environment);
  Process second({HackctlPath(), "rank", shapes, "--out", scratch / "b", "--epochs", "2"}, environment);
  EXPECT_THAT(first.Wait(), FailsWith(0, ""));
  EXPECT_THAT(second.Wait(), FailsWith(0, ""));
  EXPECT_THAT(Process({HackctlPath(), "train", "shapes", "--detach", "--epochs", "600"}, environment).Wait(),
              FailsWith(0, ""));
  wait_for_exit();
  EXPECT_THAT(Process({HackctlPath(), "score", "shapes", shapes / "level/0.png"}, environment).Wait().out,
              HasSubstr("shapes@3"));
  wait_for_exit();
  EXPECT_TRUE(std::filesystem::is_empty(home / "packs"));

  EXPECT_THAT(Process({HackctlPath(), "status"}, {"HACK_HOME=" + (scratch / "data").string()}).Wait(),
              FailsWith(1, "listening on " + address));
}

TEST(Check, PrintsAgreementAndSpeeds) {
  const Outcome outcome = Process({HackdPath(), "check", "--device", "cpu"}).Wait();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("the kernels on cpu agree"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("paper +resnet20 +[0-9]+ +[0-9]+"));
}

}  // namespace
}  // namespace hack
