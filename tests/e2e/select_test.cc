#include "tests/e2e/service.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

using Select = Service;

Words PathsOf(const std::vector<Json>& rows) {
  Words paths;
  for (const Json& row : rows) paths.push_back(row["path"]);
  return paths;
}

TEST_F(Select, EachClassGivesItsShare) {
  TrainShapes();
  const std::vector<Json> ranked = Rows({"ranking", "shapes"});
  EXPECT_THAT(Rows({"select", "shapes", "--fraction", "0.05", "--strategy", "typical"}),
              ElementsAre(ranked[0], ranked[1], ranked[40], ranked[41]));
  EXPECT_THAT(
      Rows({"select", "shapes", "--fraction", "0.05", "--strategy", "atypical", "--class", "upright"}),
      ElementsAre(ranked[78], ranked[79]));
  const std::vector<Json> chosen = Rows({"select", "shapes", "--fraction", "0.25"});
  EXPECT_EQ(chosen.size(), 20);
  EXPECT_EQ(chosen,
            Rows({"select", "shapes", "--fraction", "0.25", "--strategy", "balanced", "--seed", "0"}));
  EXPECT_NE(chosen, Rows({"select", "shapes", "--fraction", "0.25", "--seed", "1"}));
}

TEST_F(Select, LinksFormClassFoldersThatLeadToTheFiles) {
  WriteBars(shapes / "level/more", 0.1, 4);  // named as files one folder up are
  TrainShapes();
  const fs::path links = scratch / "links";
  const Words chosen =
      PathsOf(Rows({"select", "shapes", "--fraction", "1", "--link-into", links, "--source", shapes}));
  ASSERT_EQ(chosen.size(), 84);
  for (const std::string& path : chosen)
    EXPECT_EQ(fs::read_symlink(links / path), fs::canonical(shapes / path));
  EXPECT_EQ(std::distance(fs::recursive_directory_iterator(links), {}), 84 + 3);
}

TEST_F(Select, NoLinksAreMadeWhereTheyWouldDoHarmOrDangle) {
  TrainShapes();
  const auto link = [&](const fs::path& into, const fs::path& source) {
    return Try({"select", "shapes", "--fraction", "1", "--link-into", into, "--source", source});
  };
  WriteFile(scratch / "used/mine.txt", "mine");
  EXPECT_THAT(link(scratch / "used", shapes), FailsWith(1, "is not an empty folder"));
  EXPECT_THAT(link(shapes / "few", shapes), FailsWith(1, "is inside the source"));
  EXPECT_THAT(link(scratch / "new", scratch / "nowhere"), FailsWith(1, "is not a folder"));
  fs::remove(shapes / "upright/139.png");
  EXPECT_THAT(link(scratch / "new", shapes), FailsWith(1, "139.png' is not there, so no links were made"));
  EXPECT_FALSE(fs::exists(scratch / "new"));
  EXPECT_FALSE(fs::exists(shapes / "few"));
  EXPECT_EQ(ReadFile(scratch / "used/mine.txt"), "mine");
}

TEST_F(Select, ErrorsNameTheCause) {
  TrainShapes();
  EXPECT_THAT(Try({"select", "shapes", "--fraction", "10"}), FailsWith(2, "--fraction"));
  EXPECT_THAT(Try({"select", "shapes", "--fraction", "0.1", "--strategy", "best"}), FailsWith(2, "balanced"));
  EXPECT_THAT(Try({"select", "shapes", "--fraction", "0.1", "--class", "round"}), FailsWith(1, "'round'"));
  EXPECT_THAT(Try({"select", "shapes", "--fraction", "0.1", "--link-into", scratch / "new"}),
              FailsWith(2, "--source"));
}

}  // namespace
}  // namespace hack
