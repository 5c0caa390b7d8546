#include "core/random/generator.h"
#include "tests/e2e/service.h"

namespace hack {
namespace {

namespace fs = std::filesystem;
using Sources = Service;

void WriteEmbeddings(const fs::path& path, const std::vector<float>& values, std::size_t width) {
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" +
                             std::to_string(values.size() / width) + ", " + std::to_string(width) + "), }\n";
  WriteFile(path,
            std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header +
                std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)));
}

// Twenty clusters, which is more than a class has rivals. Row 0 has the wrong label, and row 1 a NaN.
TEST_F(Sources, EmbeddingsAreRankedAndScored) {
  constexpr int kWidth = 24;
  Generator generator(0, "");
  std::vector<float> values;
  std::string labels;
  for (int row = 0; row < 800; ++row) {
    for (int i = 0; i < kWidth; ++i)
      values.push_back(static_cast<float>(generator.Normal() + (i == row % 20 ? 12 : 0)));
    labels += std::to_string(row == 0 ? 5 : row % 20) + "\n";
  }
  values[kWidth] = NAN;
  const std::string array = scratch / "vectors.npy";
  WriteEmbeddings(array, values, kWidth);
  WriteFile(scratch / "labels.txt", labels);
  EXPECT_THAT(Try({"rank", array, "--labels", scratch / "labels.txt", "--out", scratch / "out"}),
              FailsWith(0, "using encoder mlp"));
  EXPECT_EQ(ReadFile(scratch / "out/skipped.csv"), "path,reason\n1,value 0 of the embedding is NaN\n");
  const auto ranked = RowsByPath({"ranking", "vectors"});
  EXPECT_EQ(ranked.at("0")["rank"], 41);
  EXPECT_EQ(ranked.at("0")["suggested_class"], "0");
  EXPECT_EQ(Document({"model", "show", "vectors"})["suggestions"], 1);

  const std::vector<Json> best = Rows({"score", "vectors", array});
  for (int row = 2; row < 800; ++row) {
    ASSERT_EQ(best[row]["class"], std::to_string(row % 20));
    EXPECT_NEAR(best[row]["norm"], ranked.at(std::to_string(row))["norm"], 1e-4);
  }
  EXPECT_THAT(Try({"score", "vectors", shapes / "level/0.png"}),
              FailsWith(1, "takes embeddings of 24 values"));
  EXPECT_THAT(Try({"train", "vectors", "--encoder", "lenet"}), FailsWith(1, "holds embeddings"));
}

TEST_F(Sources, AFolderOnTheServerIsReadWhereItLies) {
  TrainShapes();
  const std::string uploaded = Run({"ranking", "shapes"});
  const std::string source = "server:" + shapes.string();
  EXPECT_THAT(Try({"dataset", "submit", source}), FailsWith(1, "--import-root"));
  Run({"dataset", "delete", "shapes"});

  StartDaemon({"--import-root", shapes});
  WriteBars(scratch / "outside", 0, 1, 500);
  fs::create_symlink(scratch / "outside/500.png", shapes / "level/link.png");
  Run({"rank", source, "--out", scratch / "out", "--epochs", "6"});
  EXPECT_EQ(Run({"ranking", "shapes"}), uploaded);
  EXPECT_THAT(ReadFile(scratch / "out/skipped.csv"), HasSubstr("level/link.png,it leads to nothing under"));
  EXPECT_TRUE(fs::is_empty(scratch / "data/packs"));
  EXPECT_EQ(Rows({"score", "shapes", source + "/upright"}).size(), 40);
  EXPECT_THAT(Try({"dataset", "submit", source + "/../outside"}), FailsWith(1, "import roots"));
}

TEST_F(Sources, AFileThatChangedSinceIsCaughtByItsHash) {
  StartDaemon({"--import-root", shapes});
  Run({"dataset", "submit", "server:" + shapes.string()});
  const std::string original = ReadFile(shapes / "level/0.png");
  WriteFile(shapes / "level/0.png", ReadFile(shapes / "level/2.png"));
  fs::remove(shapes / "level/1.png");
  Run({"train", "shapes", "--epochs", "1"});
  const Json skipped = Document({"model", "show", "shapes"})["skipped_files"];
  ASSERT_EQ(skipped.size(), 2);
  EXPECT_EQ(skipped[0]["reason"], "the file has changed since it was submitted");
  EXPECT_THAT(skipped[1]["reason"].get<std::string>(), HasSubstr("but not now (there is no such file)"));
  WriteFile(shapes / "level/0.png", original);
  EXPECT_EQ(Document({"train", "shapes", "--epochs", "1"})["skipped"], 1);
}

TEST_F(Sources, ABrokenOneIsOneAnswerAmongTheOthers) {
  TrainShapes();
  WriteFile(scratch / "cut.zip", "PK\3\4");
  const std::vector<Json> rows =
      Rows({"score", "shapes", shapes / "level/0.png", scratch / "cut.zip", shapes / "level/1.png"});
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(rows[1]["error"].get<std::string>(), HasSubstr("is damaged"));
  EXPECT_TRUE(rows[2]["norm"].is_number());
}

}  // namespace
}  // namespace hack
