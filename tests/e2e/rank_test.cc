#include "tests/e2e/service.h"

namespace hack {
namespace {

namespace fs = std::filesystem;
using Rank = Service;

TEST_F(Rank, WritesARankingWithTheMisfiledImageLast) {
  WriteBars(shapes / "level", 1.57, 1, 900);
  const Outcome outcome = Try({"rank", shapes, "--out", scratch / "out"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("shapes@1: 81 images in 2 classes"));
  EXPECT_THAT(outcome.err, HasSubstr("using encoder lenet"));
  const std::string csv = ReadFile(scratch / "out/ranking.csv");
  EXPECT_TRUE(
      csv.starts_with("path,class,rank,typicality,norm,x,y,outlier,suggested_class,suggestion_margin,"
                      "duplicate_of,duplicate_kind,kind,findings,label_quality,group,region_norm\n"));
  EXPECT_EQ(csv, Run({"ranking", "shapes", "--format", "csv"}));
  EXPECT_EQ(ReadFile(scratch / "out/skipped.csv"), "path,reason\n");

  const std::vector<Json> rows = Rows({"ranking", "shapes", "--class", "level"});
  ASSERT_EQ(rows.size(), 41);
  for (int i = 0; i < 41; ++i) {
    EXPECT_EQ(rows[i]["rank"], i + 1);
    EXPECT_NEAR(rows[i]["typicality"], (40.5 - i) / 41, 0.013);
    EXPECT_NEAR(std::hypot(rows[i]["x"].get<double>(), rows[i]["y"].get<double>()),
                std::tanh(rows[i]["norm"].get<double>() / 2), 2e-5);
  }
  EXPECT_EQ(rows.back()["path"], "level/900.png");
  EXPECT_EQ(rows.back()["outlier"], true);
  EXPECT_THAT(Rows({"ranking", "shapes", "--class", "level", "--worst", "1"}), ElementsAre(rows.back()));
  EXPECT_EQ(Rows({"ranking", "shapes", "--path", "level/900.png", "--threshold", "99"}).at(0)["outlier"],
            false);
}

TEST_F(Rank, FindsFashionFiledUnderTheWrongClass) {
  const fs::path data = TEST_DATA;
  Run({"rank", data / "fashion-mnist", "--out", scratch / "out", "--class", "1", "--class", "7"});
  EXPECT_EQ(Rows({"ranking", "fashion-mnist", "--path", "16"}).at(0)["class"], "1");
  const auto rows = RowsByPath({"score", "fashion-mnist", data / "fashion-mnist-new"});
  for (const char* path : {"1/misfiled-bag.png", "7/misfiled-dress.png"})
    EXPECT_EQ(rows.at(path)["outlier"], true) << path;
  for (const char* path : {"1/trousers.png", "7/sneaker.png"})
    EXPECT_EQ(rows.at(path)["outlier"], false) << path;
}

TEST_F(Rank, OfCopiesInTwoClassesTheMisfiledOneIsTheDuplicate) {
  WriteFile(shapes / "level/x.png", ReadFile(shapes / "upright/105.png"));
  TrainShapes();
  const auto rows = RowsByPath({"ranking", "shapes"});
  EXPECT_EQ(rows.at("level/x.png")["duplicate_of"], "upright/105.png");
  EXPECT_TRUE(rows.at("upright/105.png")["duplicate_of"].is_null());
}

TEST_F(Rank, OneSeedGivesOneResultWhateverTheNamesOrderAndWorkers) {
  const auto norms = [&](const fs::path& source, const Words& flags) {
    Words command{"--project", source.filename(), "rank", source, "--out", scratch / "out", "--epochs", "6"};
    command.insert(command.end(), flags.begin(), flags.end());
    Run(command);
    std::map<std::string, Json> by_content;
    for (const Json& row :
         Rows({"--project", source.filename(), "ranking", source.filename(), "--class", "upright"})) {
      by_content[ReadFile(source / row["path"].get<std::string>())] = {row["rank"], row["norm"], row["x"]};
    }
    return by_content;
  };
  int number = 9999;
  for (const char* name : {"upright", "level"}) {
    for (const auto& file : fs::directory_iterator(shapes / name)) {
      WriteFile(scratch / "renamed" / name / "deep" / std::to_string(number--), ReadFile(file));
    }
  }
  StartDaemon({"--threads-per-class", "1"});
  const auto first = norms(shapes, {"--seed", "5"});
  EXPECT_FALSE(norms(shapes, {"--seed", "6"}) == first);
  EXPECT_TRUE(norms(shapes, {"--seed", "5", "--class", "upright"}) == first);
  StartDaemon({"--cores", "1"});
  EXPECT_TRUE(norms(scratch / "renamed", {"--seed", "5"}) == first);
  StartDaemon({"--threads-per-class", "1", "--tasks-per-worker", "2"});
  EXPECT_TRUE(norms(shapes, {"--seed", "5"}) == first);
}

TEST_F(Rank, CopiesCountOnceAndShareOneNorm) {
  TrainShapes();
  const auto clean = RowsByPath({"ranking", "shapes"});
  for (int i = 0; i < 200; ++i) {
    WriteFile(shapes / "level/copies" / std::to_string(i),
              ReadFile(shapes / "level/7.png") + std::string(i, ' '));
  }
  TrainShapes();
  const auto rows = RowsByPath({"ranking", "shapes"});
  ASSERT_EQ(rows.size(), 280);
  for (const auto& [path, row] : clean) EXPECT_EQ(rows.at(path), row);
  Json copy = clean.at("level/7.png");
  copy.update({{"path", "level/copies/199"},
               {"duplicate_of", "level/7.png"},
               {"duplicate_kind", "exact"},
               {"findings", "copy"}});
  EXPECT_EQ(rows.at("level/copies/199"), copy);
  EXPECT_EQ(Document({"model", "show", "shapes"})["duplicates"], 200);
}

TEST_F(Rank, TinyClassesAreRankedWithAWarning) {
  WriteBars(shapes / "lone", 0.8, 1, 200);
  WriteBars(shapes / "pair", 2.4, 2, 300);
  for (const char* name : {"a", "b", "c"})
    WriteFile(shapes / "same" / name, ReadFile(shapes / "level/0.png"));
  fs::create_directory(shapes / "none");
  const Outcome outcome = Try({"rank", shapes, "--out", scratch / "out", "--epochs", "6"});
  EXPECT_THAT(outcome, FailsWith(0, "under 30 distinct images says little: 'lone', 'pair', 'same'"));
  EXPECT_THAT(outcome.err, HasSubstr("'none/' is empty"));
  const auto rows = RowsByPath({"ranking", "shapes"});
  EXPECT_EQ(rows.size(), 86);
  for (const char* path : {"lone/200.png", "same/c"}) {
    EXPECT_EQ(rows.at(path)["rank"], 1);
    EXPECT_EQ(rows.at(path)["typicality"], 0.5);
  }
  EXPECT_EQ(rows.at("pair/300.png")["rank"].get<int>() + rows.at("pair/301.png")["rank"].get<int>(), 3);
}

TEST_F(Rank, BadFilesAreListedWithTheirReasonsAndChangeNothing) {
  TrainShapes();
  const std::string clean = ReadFile(scratch / "out/ranking.csv");
  std::string png = ReadFile(shapes / "level/0.png");
  WriteFile(shapes / "level/cut.png", png.substr(0, png.size() / 2));
  WriteFile(shapes / "level/empty.jpg", "");
  WriteFile(shapes / "README.txt", "hello");
  WriteFile(shapes / "broken/rotten.png", png.replace(60, 40, 40, 'x'));
  TrainShapes();
  EXPECT_EQ(ReadFile(scratch / "out/ranking.csv"), clean);
  EXPECT_THAT(ReadFile(scratch / "out/skipped.csv"),
              testing::MatchesRegex(
                  "path,reason\nREADME.txt,\"not an image.*\nbroken/rotten.png,the PNG data is corrupt.*\n"
                  "level/cut.png,the file is truncated\nlevel/empty.jpg,the file is empty\n"));
  EXPECT_THAT(Try({"train", "shapes", "--strict"}), FailsWith(1, "there are 4, such as 'README.txt'"));
}

TEST_F(Rank, OddNamesSurvive) {
  const std::string name = "=caf\xE9, \"猫\"\n.png";
  fs::rename(shapes / "level", shapes / "-l\xE9vel");
  fs::rename(shapes / "-l\xE9vel/0.png", shapes / "-l\xE9vel" / name);
  TrainShapes();
  EXPECT_THAT(ReadFile(scratch / "out/ranking.csv"),
              HasSubstr("\"./-l\xE9vel/=caf\xE9, \"\"猫\"\"\n.png\",'-l\xE9vel,"));
  EXPECT_THAT(Run({"--json", "ranking", "shapes", "--path", "./-l\xE9vel/" + name, "--class=-l\xE9vel"}),
              HasSubstr(R"({"path":"-l\udce9vel/=caf\udce9, \"猫\"\n.png","class":"-l\udce9vel")"));
}

TEST_F(Rank, ThePaperRecipeFlagsNothing) {
  TrainShapes({"--recipe", "paper", "--encoder", "resnet20", "--size", "16"});
  const auto ranked = RowsByPath({"ranking", "shapes"});
  const Json scored = RowsByPath({"score", "shapes", shapes}).at("level/3.png");
  EXPECT_TRUE(ranked.at("level/3.png")["outlier"].is_null());
  EXPECT_TRUE(scored["outlier"].is_null());
  EXPECT_NEAR(scored["norm"], ranked.at("level/3.png")["norm"], 1e-4);
  EXPECT_EQ(Document({"model", "show", "shapes"})["preprocessing"], "rgb-16-v1");
}

TEST_F(Rank, ASourceWithNothingUsableIsAnError) {
  const auto rank = [&](const fs::path& source) { return Try({"rank", source, "--out", scratch / "out"}); };
  EXPECT_THAT(rank(scratch / "nothing"), FailsWith(1, "there is no file or folder"));
  fs::create_directory(scratch / "nothing");
  EXPECT_THAT(rank(scratch / "nothing"), FailsWith(1, "nothing': there is no usable image; expected"));
  WriteFile(scratch / "nothing/notes.jpg", "hello");
  EXPECT_THAT(rank(scratch / "nothing"), FailsWith(1, "'notes.jpg': not an image"));
  EXPECT_THAT(Try({"rank", shapes, "--out", scratch / "nothing/notes.jpg"}), FailsWith(1, "cannot write to"));
  EXPECT_THAT(Document({"dataset", "list"}), IsEmpty());
}

TEST_F(Rank, VersionsAddUpAndProjectsStayApart) {
  TrainShapes();
  const std::string first = Run({"ranking", "shapes"});
  fs::remove(shapes / "level/0.png");
  TrainShapes();
  EXPECT_EQ(Document({"dataset", "show", "shapes"})["classes"][0],
            Json({{"class", "level"}, {"images", 39}}));
  EXPECT_EQ(Document({"model", "show", "shapes"})["dataset"], "shapes@2");
  EXPECT_EQ(Run({"ranking", "shapes@1"}), first);
  EXPECT_THAT(Document({"--project", "other", "model", "list"}), IsEmpty());
  EXPECT_THAT(Try({"--project", "other", "ranking", "shapes"}),
              FailsWith(1, "project 'other' has no model 'shapes'"));

  EXPECT_THAT(Try({"model", "delete", "shapes"}), FailsWith(1, "2 versions"));
  EXPECT_EQ(Run({"model", "delete", "shapes@2"}), "deleted shapes@2\n");
  EXPECT_EQ(Run({"dataset", "delete", "shapes", "--all"}), "deleted shapes@1, shapes@2\n");
  EXPECT_TRUE(fs::is_empty(scratch / "data/packs"));
  EXPECT_EQ(Run({"ranking", "shapes"}), first);
  EXPECT_EQ(Rows({"score", "shapes", shapes / "level/1.png"}).at(0)["model"], "shapes@1");
}

}  // namespace
}  // namespace hack
