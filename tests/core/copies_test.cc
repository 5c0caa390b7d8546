#include <gmock/gmock.h>

#include "core/copies/groups.h"
#include "core/imaging/decode.h"
#include "tests/core/pictures.h"
#include "tests/core/scenes.h"

namespace hack {
namespace {

using scenes::Scene;

// Pictures as a job has them. The Nth to be added has the hash NumberedHash(N).
class Album {
 public:
  void Add(const cv::Mat& picture, int quality = 90) {
    constexpr FeatureShape kInput{.channels = 3, .side = 56};
    const std::string file = scenes::Jpeg(picture, quality);
    const std::vector<std::uint8_t> planes = DecodeImage(file, ReadImageHeader(file, UINT64_MAX), kInput, {},
                                                         {.thumbnail = &thumbnails_.emplace_back()});
    sketches_.push_back(SketchOf(SignatureOf(planes, kInput)));
    listed_.push_back({NumberedHash(static_cast<int>(listed_.size())), std::max(picture.cols, picture.rows)});
  }

  std::vector<CopyLink> Copies(const Candidates& candidates, Edits edits, int threads = 1) const {
    const auto read = [this](std::span<const std::uint32_t> places) {
      std::vector<std::string> some(places.size());
      std::ranges::transform(places, some.begin(),
                             [this](std::uint32_t place) { return thumbnails_[place]; });
      return some;
    };
    return GroupCopies(listed_, candidates, {read, edits, threads}, [](double /*fraction*/) {});
  }

  std::vector<CopyLink> NearCopies() const { return Copies(CandidatesByCode(sketches_), Edits::kIgnore); }

  std::vector<CopyLink> CopiesAmongAllPairs(int threads = 1) const {
    Candidates all{.oddness = std::vector<float>(listed_.size())};
    for (std::uint32_t first = 0; first < listed_.size(); ++first) {
      for (std::uint32_t second = first + 1; second < listed_.size(); ++second)
        all.pairs.emplace_back(first, second);
    }
    return Copies(all, Edits::kSeek, threads);
  }

  const std::vector<Sketch>& sketches() const { return sketches_; }

 private:
  std::vector<std::string> thumbnails_;
  std::vector<Sketch> sketches_;
  std::vector<ListedPicture> listed_;
};

CopyLink Linked(int copy, int leader, CopyKind kind) {
  return {NumberedHash(copy), NumberedHash(leader), kind};
}

TEST(Copies, ResizedAndRecompressedOnesJoinTheLargestAndNoOther) {
  Album album;
  std::vector<CopyLink> expected;
  for (int seed = 0; seed < 10; ++seed) {
    album.Add(scenes::Resized(Scene(seed), {160, 120}), 75);
    album.Add(scenes::Resized(Scene(seed), {360, 200}), 20);
    album.Add(Scene(seed));
    album.Add(scenes::Captioned(Scene(seed)));
    for (const int copy : {0, 1}) expected.push_back(Linked(4 * seed + copy, 4 * seed + 2, CopyKind::kNear));
  }
  EXPECT_THAT(album.NearCopies(), testing::UnorderedElementsAreArray(expected));
}

TEST(Copies, EachEditIsFoundAndTheOriginalLeadsWhereThatShows) {
  int seed = 0;
  for (const auto& [name, edit] : scenes::EditsByName()) {
    for (int round = 0; round < 3; ++round, ++seed) {
      Album album;
      album.Add(edit(Scene(seed)));
      album.Add(Scene(seed));
      album.Add(Scene(seed + 100));
      const std::vector<CopyLink> links = album.CopiesAmongAllPairs();
      ASSERT_EQ(links.size(), 1) << name;
      const bool shows = name.starts_with("cropped") || name == "padded" || name == "brighter" ||
                         name == "grey" || name == "captioned";
      EXPECT_TRUE(links[0] == Linked(0, 1, CopyKind::kEdited) ||
                  (!shows && links[0] == Linked(1, 0, CopyKind::kEdited)))
          << name;
    }
  }
}

TEST(Copies, ManyEditsOfOnePictureAreOneGroupOnAnyNumberOfThreads) {
  Album album;
  album.Add(Scene(1));
  for (const auto& [name, edit] : scenes::EditsByName()) album.Add(edit(Scene(1)));
  album.Add(scenes::Written(Scene(1), "example.org", {60, 50}, 1.3, {255, 255, 255}));
  const std::vector<CopyLink> links = album.CopiesAmongAllPairs();
  ASSERT_EQ(links.size(), album.sketches().size() - 1);
  EXPECT_THAT(links, testing::Each(testing::Field(&CopyLink::leader, links[0].leader)));
  EXPECT_EQ(album.CopiesAmongAllPairs(3), links);
}

TEST(Copies, AQuarterTurnIsFoundThoughTheFeaturesSayNothing) {
  Album album;
  Features rows({.width = 1});
  for (int i = 0; i < 30; ++i) {
    album.Add(i < 29 ? Scene(i) : scenes::EditsByName().at("turned")(Scene(0)));
    rows.Append(NumberedHash(i), BytesOf(std::vector{static_cast<float>(i)}));
  }
  EXPECT_THAT(album.Copies(CandidatesByFeatures(album.sketches(), rows), Edits::kSeek),
              testing::ElementsAre(
                  testing::AnyOf(Linked(29, 0, CopyKind::kEdited), Linked(0, 29, CopyKind::kEdited))));
}

TEST(Copies, PicturesThatShareOnlyAGroundAreNoneButTheirCopiesAre) {
  const cv::Mat white(300, 400, CV_8UC3, cv::Scalar::all(255));
  const std::map<std::string, std::function<cv::Mat(int)>> families{
      {"forms", scenes::Form},
      {"camera", scenes::CameraFrame},
      {"icons on white", [&](int seed) { return scenes::Icon(seed, white); }},
      {"icons on a scene", [](int seed) { return scenes::Icon(seed, Scene(2)); }}};
  for (const auto& [name, make] : families) {
    Album album;
    for (int seed = 0; seed < 9; ++seed) album.Add(make(seed));
    album.Add(scenes::Resized(make(4), make(4).size() * 4 / 5));
    const std::vector expected{Linked(9, 4, CopyKind::kNear)};
    EXPECT_EQ(album.CopiesAmongAllPairs(), expected) << name;
    EXPECT_EQ(album.NearCopies(), expected) << name;
  }
}

TEST(Copies, EvenTwoFormsOrTwoFramesAreNone) {
  for (const auto make : {scenes::Form, scenes::CameraFrame}) {
    Album album;
    for (const int seed : {1, 2}) album.Add(make(seed));
    EXPECT_THAT(album.CopiesAmongAllPairs(), testing::IsEmpty());
  }
}

TEST(Copies, StrokesThatDifferByAPixelAndBlankFramesAreNone) {
  Album album;
  for (int i = 0; i < 6; ++i) {
    cv::Mat1b digit(28, 28, std::uint8_t{0});
    cv::line(digit, {13 + i % 3, 4}, {14, 22 + i / 3}, 255, 2, cv::LINE_AA);
    album.Add(digit, 100);
  }
  for (const int level : {100, 101}) album.Add(cv::Mat1b(90, 90, level));
  album.Add(cv::Mat1b(1, 1, 7));
  album.Add(Scene(0).row(5));
  album.Add(Scene(0).colRange(0, 9));
  EXPECT_THAT(album.CopiesAmongAllPairs(), testing::IsEmpty());
  EXPECT_THAT(album.NearCopies(), testing::IsEmpty());
  EXPECT_EQ(ReadPicture("not a picture"), nullptr);
}

TEST(Copies, ASlowPanDoesNotChainIntoOneGroup) {
  cv::Mat wide;
  cv::hconcat(std::vector{Scene(1), Scene(2)}, wide);
  Album album;
  for (int frame = 0; frame < 14; ++frame) album.Add(wide({30 * frame, 0, 400, 300}));
  const std::vector<CopyLink> links = album.CopiesAmongAllPairs();
  EXPECT_THAT(links, testing::Not(testing::IsEmpty()));
  for (const CopyLink& link : links) EXPECT_LT(std::abs(link.copy[3] - link.leader[3]) * 30, 200);
}

}  // namespace
}  // namespace hack
