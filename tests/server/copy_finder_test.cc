#include "server/serving/copy_finder.h"

#include <gmock/gmock.h>

#include "server/inputs/preprocessing.h"
#include "server/store/compact_row.h"
#include "server/store/store.h"
#include "tests/core/scenes.h"
#include "tests/scratch.h"

namespace hack {
namespace {

// A stored model whose Nth image has the path N. A picture's few colours stand in for a backbone's features.
class Finder : public testing::Test {
 protected:
  struct Given {
    InputHash hash{};
    std::vector<std::uint8_t> row;
    std::string thumbnail;
    Sketch sketch;
  };

  Given Take(const cv::Mat& picture) const {
    Given given;
    const std::string file = scenes::Jpeg(picture);
    const PreparedInput input = Prepare(file, encoder, &given.thumbnail);
    given.hash = input.hash;
    given.row = input.row;
    given.sketch = SketchOf(SignatureOf(input.row, encoder.InputShape()));
    if (!IsBackbone(encoder.architecture)) return given;
    const std::vector<std::uint8_t> colours =
        Prepare(file, {.architecture = Architecture::kResNet20, .size = 3}).row;
    std::vector<float> values(encoder.RowShape().width);
    std::ranges::transform(colours, values.begin(), [](std::uint8_t level) { return level - 128; });
    given.row.assign(BytesOf(values).begin(), BytesOf(values).end());
    return given;
  }

  void Keep(const std::vector<cv::Mat>& pictures, std::span<const CopyLink> links = {},
            bool keeps_features = true) {
    const ResourceName name{"p", "m"};
    const std::int64_t id =
        store.imports().Begin({.name = name, .dataset = {"p", "d", 1}, .settings = {.training = {encoder}}});
    store.imports().AddClass(id, 0, {.name = "c", .norms = {1}, .saved = {.weights = "w", .mean = {0}}});
    std::vector<CarriedImage> images;
    for (const cv::Mat& picture : pictures) {
      const Given given = Take(picture);
      images.push_back({{.path = std::to_string(images.size())}, given.thumbnail});
      if (!keeps_features) continue;
      images.back().input = {
          {}, given.hash, CompactRow(encoder.RowShape(), given.row), PackSketch(given.sketch)};
    }
    store.imports().AddImages(id, 0, 0, images);
    store.imports().AddCopies(id, links);
    store.imports().Publish(id, name);
    finder = std::make_unique<CopyFinder>(store.copies(), store.models().Get(name));
  }

  // As "PATH KIND", or empty.
  std::string Find(const cv::Mat& picture) {
    const Given given = Take(picture);
    const std::optional<Original> found =
        finder->Find(given.hash, given.row, [&] { return given.thumbnail; });
    leader = found ? found->leader : InputHash();
    return found ? found->path + " " + std::string(NameOf(found->kind)) : "";
  }

  static std::vector<cv::Mat> Made(cv::Mat (*make)(int), int count) {
    std::vector<cv::Mat> pictures(count);
    for (int seed = 0; seed < count; ++seed) pictures[seed] = make(seed);
    return pictures;
  }

  EncoderSpec encoder{.architecture = ParseArchitecture("resnet18"), .size = 64};
  Scratch scratch;
  Store store{scratch / "data"};
  std::unique_ptr<CopyFinder> finder;
  InputHash leader{};
};

TEST_F(Finder, NamesTheOriginalOfEachKindOfCopy) {
  Keep(Made(scenes::Scene, 20));
  EXPECT_EQ(Find(scenes::Scene(3)), "3 exact");
  EXPECT_EQ(Find(scenes::Resized(scenes::Scene(4), {200, 150})), "4 near");
  EXPECT_EQ(leader, Take(scenes::Scene(4)).hash);
  for (const char* edit : {"cropped", "captioned", "turned"})
    EXPECT_EQ(Find(scenes::EditsByName().at(edit)(scenes::Scene(5))), "5 edited") << edit;
  EXPECT_EQ(Find(scenes::Scene(20)), "");
}

TEST_F(Finder, GivesTheLeaderOfATrainingImagesGroup) {
  const cv::Mat original = scenes::Scene(0);
  const cv::Mat mirrored = scenes::Flipped(original, 1);
  Keep({original, mirrored},
       std::vector<CopyLink>{{Take(mirrored).hash, Take(original).hash, CopyKind::kEdited}});
  EXPECT_EQ(Find(mirrored), "1 exact");
  EXPECT_EQ(leader, Take(original).hash);
  EXPECT_EQ(Find(scenes::Resized(mirrored, {200, 150})), "1 near");
  EXPECT_EQ(leader, Take(original).hash);
}

TEST_F(Finder, ANewFrameOfAKnownViewIsNoCopy) {
  Keep(Made(scenes::CameraFrame, 8));
  EXPECT_EQ(Find(scenes::CameraFrame(8)), "");
  EXPECT_EQ(Find(scenes::Scene(0)), "");
  EXPECT_EQ(Find(scenes::Resized(scenes::CameraFrame(2), {320, 240})), "2 near");
}

TEST_F(Finder, WithoutABackboneFindsNearCopiesAndAsksForFewThumbnails) {
  encoder = {.architecture = Architecture::kLeNet, .size = 28};
  Keep(Made(scenes::Scene, 10));
  EXPECT_EQ(Find(scenes::Resized(scenes::Scene(4), {200, 150})), "4 near");
  EXPECT_EQ(Find(scenes::Captioned(scenes::Scene(4))), "");
  const Given other = Take(scenes::Scene(10));
  testing::StrictMock<testing::MockFunction<std::string()>> never;
  EXPECT_FALSE(finder->Find(other.hash, other.row, never.AsStdFunction()));
}

TEST_F(Finder, AModelWithoutFeaturesOrADeletedOneHasNoAnswer) {
  Keep({scenes::Scene(0)});
  store.models().Delete({"p", "m"}, false);
  EXPECT_EQ(Find(scenes::Captioned(scenes::Scene(0))), "");
  Keep({scenes::Scene(0)}, {}, false);
  EXPECT_EQ(Find(scenes::Scene(0)), "");
}

}  // namespace
}  // namespace hack
