// These download the pretrained weights into the usual cache, once.

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "tests/e2e/service.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

cv::Mat Drawing(bool round, int seed) {
  cv::RNG random(seed + 1);
  const auto colour = [&](int from) {
    return cv::Scalar(random.uniform(from, from + 110), random.uniform(from, from + 110),
                      random.uniform(from, from + 110));
  };
  cv::Mat picture(150, 200, CV_8UC3, colour(145));
  for (int i = 0; i < 6; ++i) {
    const cv::Point at(random.uniform(20, 180), random.uniform(20, 130));
    round ? cv::circle(picture, at, 18, colour(0), cv::FILLED, cv::LINE_AA)
          : cv::line(picture, at, {200 - at.x, 0}, colour(0), 3, cv::LINE_AA);
  }
  return picture;
}

class Photos : public Service {
 protected:
  void SetUp() override {
    Service::SetUp();
    for (int i = 0; i < 60; ++i)
      Save((i % 2 == 0 ? "dots/" : "lines/") + std::to_string(i) + ".png", Drawing(i % 2 == 0, i));
  }

  void Save(const std::string& path, const cv::Mat& picture) const {
    fs::create_directories((photos / path).parent_path());
    cv::imwrite(photos / path, picture);
  }

  fs::path photos = scratch / "photos";
};

TEST_F(Photos, TheDefaultFindsTheMisfiledOneAndTakesEachThroughTheBackboneOnce) {
  Save("dots/odd.png", Drawing(false, 99));
  EXPECT_THAT(Try({"rank", photos, "--out", scratch / "out"}), FailsWith(0, "using encoder dinov2-small"));
  const Json worst = Rows({"ranking", "photos", "--worst", "1"}).at(0);
  EXPECT_EQ(worst["path"], "dots/odd.png");
  EXPECT_EQ(worst["suggested_class"], "lines");
  EXPECT_EQ(Document({"model", "show", "photos"})["suggestions"], 1);

  Save("dots/new.png", Drawing(true, 100));
  Run({"rank", photos, "--out", scratch / "out"});
  EXPECT_THAT(Run({"job", "logs", "2"}),
              testing::AllOf(HasSubstr("features: 1 new"), testing::Not(HasSubstr("negatives"))));

  const auto cached = RowsByPath({"score", "photos@1", photos});
  Run({"dataset", "delete", "photos", "--all"});
  StartDaemon();
  const auto scored = RowsByPath({"score", "photos@1", photos});
  for (const auto& [path, row] : RowsByPath({"ranking", "photos@1"})) {
    EXPECT_EQ(cached.at(path)["class"], row["class"]);
    EXPECT_NEAR(cached.at(path)["norm"], row["norm"], 1e-4);
    EXPECT_NEAR(scored.at(path)["norm"], row["norm"], 1e-4);
  }
  const Json alone = Rows({"score", "photos@1", photos / "dots/odd.png", "--class", "dots"}).at(0);
  EXPECT_NEAR(alone["norm"], worst["norm"], 1e-4);
  EXPECT_NEAR(alone["suggestion_margin"], worst["suggestion_margin"], 2e-4);
}

TEST_F(Photos, TheOrderOfTheFilesChangesNoDigit) {
  for (int i = 0; i < 60; ++i) {
    const std::string name = i % 2 == 0 ? "dots/" : "lines/";
    WriteFile(scratch / "shuffled" / name / std::to_string(i * 37 % 61),
              ReadFile(photos / name / (std::to_string(i) + ".png")));
  }
  for (const char* encoder : {"dinov2-small", "resnet18"}) {
    const auto norms = [&](const fs::path& source) {
      Run({"--project", source.filename(), "rank", source, "--name", "m", "--out", scratch / "out",
           "--encoder", encoder, "--size", "56"});
      Json found;
      for (const Json& row : Rows({"--project", source.filename(), "ranking", "m"}))
        found.push_back(row["norm"]);
      return found;
    };
    EXPECT_EQ(norms(photos), norms(scratch / "shuffled")) << encoder;
  }
}

TEST_F(Photos, CopiesAreFoundAcrossClassesAndNearOnesTrainAsOneIfAsked) {
  cv::Mat small;
  cv::resize(Drawing(true, 0), small, {120, 90}, 0, 0, cv::INTER_AREA);
  Save("dots/s.jpg", small);
  Save("lines/small.jpg", small);
  Save("lines/copy.bmp", Drawing(true, 2));
  for (const std::string duplicates : {"exact", "near"}) {
    Run({"rank", photos, "--out", scratch / "out", "--encoder", "lenet", "--epochs", "2", "--duplicates",
         duplicates});
    const auto rows = RowsByPath({"ranking", "photos"});
    const auto copy = [&](const char* path) {
      return Words{rows.at(path)["duplicate_of"], rows.at(path)["duplicate_kind"]};
    };
    EXPECT_THAT(copy("dots/s.jpg"), ElementsAre("dots/0.png", "near"));
    EXPECT_THAT(copy("lines/small.jpg"), ElementsAre("dots/0.png", "near"));
    EXPECT_THAT(copy("lines/copy.bmp"), ElementsAre("dots/2.png", "exact"));
    EXPECT_EQ(Document({"model", "show", "photos"})["duplicates"], 3);
    EXPECT_EQ(rows.at("dots/s.jpg")["norm"] == rows.at("dots/0.png")["norm"], duplicates == "near");
  }
}

TEST_F(Photos, WeightsComeFromAFolderOrTheErrorNamesEveryWay) {
  const std::string weights = scratch / "weights";
  const Words rank{"rank", photos, "--out", scratch / "out", "--encoder", "resnet18", "--size", "32"};
  StartDaemon({"--weights-dir", weights});
  const Outcome missing = Try(rank);
  for (const char* words :
       {"resnet18.safetensors is missing", "huggingface.co", "hackd fetch", "--encoder resnet20"}) {
    EXPECT_THAT(missing, FailsWith(1, words));
  }
  WriteFile(scratch / "weights/resnet18.safetensors", "damaged");
  EXPECT_THAT(Try(rank), FailsWith(1, "does not match its checksum"));

  // The daemon's own port answers, but not as a web server.
  const Words fetch{HackdPath(), "fetch", "resnet18", "--weights-dir", weights};
  const Words elsewhere{"HF_HUB_CACHE=" + (scratch / "cache").string(), "HF_ENDPOINT=http://" + address,
                        "no_proxy=127.0.0.1"};
  EXPECT_THAT(Process(fetch, elsewhere).Wait(), FailsWith(1, "cannot download http://" + address + "/timm/"));
  EXPECT_THAT(Process(fetch).Wait(), FailsWith(0, ""));
  EXPECT_THAT(Try(rank), FailsWith(0, ""));
}

}  // namespace
}  // namespace hack
