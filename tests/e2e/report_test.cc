#include <opencv2/imgcodecs.hpp>

#include "tests/e2e/service.h"

// What the page does in a browser is tested in tests/python/test_report.py.

namespace hack {
namespace {

using Report = Service;

Json DataOf(const std::filesystem::path& report) {
  const std::string page = ReadFile(report);
  const std::size_t start = page.find('>', page.find(R"(id="data")")) + 1;
  return Json::parse(page.substr(start, page.find("</script>", start) - start));
}

TEST_F(Report, RankWritesOneThatOutlivesTheDataSet) {
  TrainShapes();
  const Json data = DataOf(scratch / "out/report.html");
  ASSERT_EQ(data["classes"].size(), 2);
  EXPECT_EQ(data["classes"][1]["images"].size(), 40);
  EXPECT_EQ(data["classes"][0]["images"][0][0], Rows({"ranking", "shapes"})[0]["path"]);
  Run({"dataset", "delete", "shapes"});
  Run({"report", "shapes", "--class", "upright", "--out", scratch / "one.html"});
  EXPECT_THAT(DataOf(scratch / "one.html")["classes"], ElementsAre(data["classes"][1]));
}

TEST_F(Report, ASmallOneKeepsTheExtremes) {
  WriteBars(shapes / "level", 0, 900, 1000);
  WriteBars(shapes / "level", 1.57, 3, 5000);
  TrainShapes();
  Run({"report", "shapes", "--max-size", "0.2", "--out", scratch / "small.html"});
  EXPECT_THAT(std::filesystem::file_size(scratch / "small.html"),
              testing::AllOf(testing::Gt(150'000), testing::Le(200'000)));
  const Json level = DataOf(scratch / "small.html")["classes"][0];
  Words kept;
  for (const Json& image : level["images"]) kept.push_back(image[0]);
  EXPECT_EQ(level["count"], 943);
  EXPECT_LT(kept.size(), 600);
  for (const Json& row : Rows({"ranking", "shapes", "--class", "level"})) {
    if (row["rank"] <= 8 || row["rank"] > 935 || row["outlier"] == true) {
      EXPECT_THAT(kept, testing::Contains(row["path"]));
    }
  }
  EXPECT_THAT(kept, testing::Contains("level/5000.png"));
}

TEST_F(Report, ThePictureHasATileWhereEachImageLies) {
  TrainShapes();
  Run({"report", "shapes", "--class", "level", "--size", "600", "--out", scratch / "disk.png"});
  const cv::Mat picture = cv::imread(scratch / "disk.png", cv::IMREAD_GRAYSCALE);
  ASSERT_EQ(picture.size(), cv::Size(600, 600));
  EXPECT_GT(picture.at<std::uint8_t>(0, 0), 200);
  for (const Json& row : Rows({"ranking", "shapes", "--class", "level"})) {
    constexpr int kRadius = 245;  // a tile's width is left round the disk
    const cv::Point at(cvRound(300 + (kRadius * row["x"].get<double>())),
                       cvRound(300 - (kRadius * row["y"].get<double>())));
    const cv::Rect near = cv::Rect(at - cv::Point(15, 15), cv::Size(30, 30)) & cv::Rect({}, picture.size());
    EXPECT_GT(cv::countNonZero(picture(near) < 60), 50) << row["path"];  // bars lie on black
  }
}

TEST_F(Report, ErrorsNameTheCause) {
  TrainShapes();
  const std::string picture = scratch / "disk.png";
  EXPECT_THAT(Try({"report", "shapes", "--out", scratch / "disk.pdf"}), FailsWith(2, "ends in .html"));
  EXPECT_THAT(Try({"report", "shapes", "--out", picture}), FailsWith(1, "class"));
  EXPECT_THAT(Try({"report", "shapes", "--out", picture, "--class", "round"}), FailsWith(1, "'round'"));
  EXPECT_FALSE(std::filesystem::exists(picture));
}

}  // namespace
}  // namespace hack
