#include <sys/stat.h>

#include "tests/e2e/service.h"

namespace hack {
namespace {

using Score = Service;

TEST_F(Score, AnImageHasOneNormAloneInABatchAndAfterARestart) {
  WriteBars(shapes / "level", 0, 520, 1000);  // more than a bank, and than a batch
  TrainShapes();
  const auto ranked = RowsByPath({"ranking", "shapes"});
  StartDaemon();
  const auto scored = RowsByPath({"score", "shapes", shapes});
  ASSERT_EQ(scored.size(), 600);
  for (const auto& [path, row] : ranked) {
    EXPECT_NEAR(scored.at(path)["norm"], row["norm"], 1e-4);
    EXPECT_NEAR(scored.at(path)["typicality"], row["typicality"], 2e-3);
    EXPECT_TRUE(scored.at(path)["rank"].is_null());
  }
  const Json alone = Rows({"score", "shapes", shapes / "level/1003.png", "--class", "level"}).at(0);
  EXPECT_NEAR(alone["norm"], ranked.at("level/1003.png")["norm"], 1e-4);
}

TEST_F(Score, TheClassIsTheFlagsThenTheSourcesThenTheBest) {
  TrainShapes();
  WriteBars(scratch / "new/level", 1.57, 1, 702);
  WriteBars(scratch / "new/may", 1.57, 1, 701);
  const auto classes = [&](Words arguments) {
    arguments.insert(arguments.begin(), {"score", "shapes"});
    Words found;
    for (const Json& row : Rows(arguments))
      found.push_back(row["class"].get<std::string>() + (row["outlier"] == true ? "!" : ""));
    return found;
  };
  EXPECT_THAT(classes({scratch / "new"}), ElementsAre("level!", "upright"));
  EXPECT_THAT(classes({scratch / "new/level"}), ElementsAre("level!"));
  EXPECT_THAT(classes({scratch / "new/level/702.png"}), ElementsAre("upright"));
  EXPECT_THAT(classes({scratch / "new", "--best-class"}), ElementsAre("upright", "upright"));
  EXPECT_THAT(classes({scratch / "new", "--class", "level"}), ElementsAre("level!", "level!"));
  EXPECT_THAT(classes({scratch / "new", "--threshold", "999"}), ElementsAre("level", "upright"));
  EXPECT_THAT(Try({"score", "shapes", scratch / "new"}), FailsWith(0, "the model has no class 'may'"));
}

TEST_F(Score, EveryInputGetsOneAnswerInOrder) {
  TrainShapes();
  WriteFile(scratch / "notes.png", "hello");
  WriteBars(scratch / "new", 0, 1, 700);
  const std::vector<Json> rows =
      Rows({"score", "shapes", scratch / "notes.png", scratch / "new", scratch / "gone.png"});
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(rows[0]["error"].get<std::string>(), HasSubstr("not an image"));
  EXPECT_TRUE(rows[0]["norm"].is_null());
  EXPECT_EQ(rows[1]["path"], (scratch / "new/700.png").string());
  EXPECT_TRUE(rows[1]["error"].is_null());
  EXPECT_EQ(rows[2]["error"], "there is no such file");
}

TEST_F(Score, EachPathOnStandardInputIsAnsweredBeforeTheNextComes) {
  TrainShapes();
  const std::string pipe = scratch / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  Words command = Command({"score", "shapes", "-", "--format", "jsonl"});
  command.insert(command.begin(), {"/bin/sh", "-c", R"(exec "$@" < "$0")", pipe});
  Process scorer(command);
  std::ofstream paths(pipe);
  const auto ask = [&](const std::string& line) {
    const std::size_t seen = scorer.out().size();
    paths << line << std::flush;
    WaitUntil("it answers", [&] { return scorer.out().substr(seen).ends_with('\n'); });
    return Json::parse(scorer.out().substr(seen));
  };
  const std::string image = shapes / "upright/100.png";
  const Json expected = Rows({"score", "shapes", image}).at(0);
  EXPECT_EQ(ask(image + "\n"), expected);
  EXPECT_EQ(ask("gone.png\n")["error"], "there is no such file");
  EXPECT_EQ(ask("\n" + image + "\r\n"), expected);
  paths.close();
  EXPECT_EQ(scorer.Wait().status, 0);
}

TEST_F(Score, ErrorsNameTheCause) {
  const std::string image = shapes / "level/0.png";
  EXPECT_THAT(Try({"score", "shapes", image}), FailsWith(1, "no model 'shapes'"));
  TrainShapes({"--class", "level"});
  EXPECT_THAT(Try({"score", "shapes@2", image}), FailsWith(1, "no model 'shapes@2'"));
  EXPECT_THAT(Try({"score", "shapes", image, "--class", "upright"}), FailsWith(1, "no class 'upright'"));
  EXPECT_THAT(Try({"ranking", "shapes", "--class", "round"}), FailsWith(1, "no class 'round'"));
  EXPECT_THAT(Try({"ranking", "shapes", "--path", "0.png"}), FailsWith(1, "ranks no image '0.png'"));
  EXPECT_THAT(Try({"train", "shapes", "--class", "round"}), FailsWith(1, "no class 'round'"));
  EXPECT_THAT(Try({"train", "circles"}), FailsWith(1, "no data set 'circles'"));
  WriteFile(scratch / "notes.txt", "hello");
  EXPECT_THAT(Try({"score", "shapes", scratch / "notes.txt"}), FailsWith(1, "not an image"));
  StartDaemon({"--max-megapixels", "0.0005"});
  EXPECT_THAT(Try({"score", "shapes", image}), FailsWith(1, "28 x 28 pixels, past the limit"));
}

}  // namespace
}  // namespace hack
