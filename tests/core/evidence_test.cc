#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/analysis/findings.h"
#include "core/analysis/threshold.h"
#include "core/evidence/opinion.h"
#include "core/evidence/spread.h"
#include "core/evidence/yardstick.h"
#include "core/neighbours/class_means.h"
#include "tests/core/pictures.h"
#include "tests/core/throws.h"

namespace hack {
namespace {

constexpr FeatureShape kBlobShape{.width = 16};

// Normal about a point that lies `apart` along `axis`.
void AddBlob(Features& rows, int axis, int count, float apart = 8) {
  static int made = 0;
  Generator generator(made, "blob");
  for (int i = 0; i < count; ++i) {
    std::vector<float> row(kBlobShape.width);
    std::ranges::generate(row, [&] { return generator.Normal(); });
    row[axis] += apart;
    rows.Append(NumberedHash(made++), BytesOf(row));
  }
}

// The first `wrong` rows of each class come from the others in turn.
std::vector<LabelledSample> BlobClasses(int classes, int each, int wrong, float apart = 8) {
  std::vector<LabelledSample> samples;
  for (int number = 0; number < classes; ++number) {
    Features rows(kBlobShape);
    for (int i = 0; i < wrong; ++i) AddBlob(rows, (number + 1 + i % (classes - 1)) % classes, 1, apart);
    AddBlob(rows, number, each - wrong, apart);
    samples.push_back({samples.size(), rows.size(), true, rows});
  }
  return samples;
}

TEST(Spread, IsThatOfTheNearValuesWhenTwoFifthsAreFar) {
  Generator generator(0, "distances");
  std::vector<double> values(5000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = (i < 3000 ? 10 : 20) + generator.Normal();
  values.back() = 1e30;
  const Spread spread = SpreadOf(values);
  EXPECT_NEAR(spread.middle, 10, 0.1);
  EXPECT_NEAR(spread.width, 1, 0.1);
  EXPECT_GT(SpreadOf({0}).width, 0);
}

TEST(Opinion, FindsTheWrongLabelsWhateverTheirShare) {
  for (const int wrong : {0, 3, 40}) {
    const std::vector<LabelledSample> samples = BlobClasses(5, 100, wrong);
    const std::vector<LabelVerdict> verdicts =
        Opinion(Opinion::Fit(samples), kBlobShape).Judge(samples[0].rows, 0);
    for (int i = 0; i < 100; ++i) {
      EXPECT_EQ(verdicts[i].IsWrong(), i < wrong) << i << " of " << wrong;
      EXPECT_TRUE(i >= wrong || std::cmp_equal(verdicts[i].other, 1 + i % 4));
    }
  }
}

TEST(Opinion, DoubtsNoLabelWhereTheClassesLookAlike) {
  const std::vector<LabelledSample> samples = BlobClasses(4, 100, 0, 0);
  const std::vector<LabelVerdict> verdicts =
      Opinion(Opinion::Fit(samples), kBlobShape).Judge(samples[0].rows, 0);
  EXPECT_EQ(std::ranges::count_if(verdicts, &LabelVerdict::IsWrong), 0);
}

TEST(Opinion, AnImageDoesNotVouchForItsOwnLabel) {
  std::vector<LabelledSample> samples = BlobClasses(2, 30, 0);
  Features lone(kBlobShape);
  AddBlob(lone, 9, 1, 30);
  samples[0].rows.Append(lone, 0);
  const Opinion opinion(Opinion::Fit(samples), kBlobShape);
  EXPECT_LT(opinion.Judge(lone, 0)[0].support, 0.2);
  lone.SetHash(0, {});
  EXPECT_GT(opinion.Judge(lone, 0)[0].support, 0.5);
}

TEST(Opinion, ChoosesOnlyATrainedClassAndKnowsWhichThoseAre) {
  std::vector<LabelledSample> samples = BlobClasses(3, 20, 0);
  samples[2].is_trained = false;
  const std::string saved = Opinion::Fit(samples);
  const Opinion opinion(saved, kBlobShape);
  EXPECT_THAT(opinion.Choose(samples[1].rows), testing::Each(1));
  EXPECT_THAT(opinion.Choose(samples[2].rows), testing::Each(testing::Lt(2)));
  EXPECT_THAT([&] { opinion.RequireFits(std::vector<ClassPart>(3, {true, true})); }, ThrowsError("damaged"));
  EXPECT_THAT([&] { Opinion(saved, {.width = 15}); }, ThrowsError("do not fit"));
}

TEST(Yardstick, GivesMembersTheParticlesNormsAndPutsWhatIsOffTopicBeyondAllElse) {
  Generator generator(0, "clues");
  std::vector<Clues> members(2000);
  for (Clues& member : members)
    member.anchors.remoteness = static_cast<float>(std::exp(generator.Normal() / 3));
  const Yardstick yardstick(members, {}, {.middle = 0, .width = 1});
  for (const double norm : {0.5, 1.0, 1.5}) {
    const double particles = std::pow(std::sinh(norm / 2) / std::sinh(std::atanh(0.76)), 2);
    const auto within = std::ranges::count_if(
        members, [&](const Clues& member) { return yardstick.NormOf(member, 0) < norm; });
    EXPECT_NEAR(static_cast<double>(within) / 2000, particles, 0.01);
  }
  EXPECT_THAT(yardstick.NormOf({.anchors = {.remoteness = 1000}}, 0),
              testing::AllOf(testing::Gt(3.9), testing::Lt(kOffTopicNorm)));
  EXPECT_GT(yardstick.NormOf({.from_all = kOffTopicWidths + 0.1}, 0), kOffTopicNorm);
}

TEST(FalseAlarms, TheThresholdLeavesRoomForTheNewImageAndDiscountsDoubtedOnes) {
  std::vector<HeldOutNorm> images(99);
  for (std::size_t i = 0; i < images.size(); ++i) images[i].norm = static_cast<double>(i + 1);
  EXPECT_EQ(FalseAlarmThreshold(images, 0.055), 95);
  EXPECT_EQ(FalseAlarmThreshold(images, 0.009), std::nullopt);
  images.insert(images.end(), 20, {.norm = 500, .weight = 0});
  EXPECT_EQ(FalseAlarmThreshold(images, 0.055), 95);
}

TEST(SteadyMean, IsNotMovedByOneHugeValue) {
  Features rows(kBlobShape);
  AddBlob(rows, 0, 200);
  AddBlob(rows, 1, 1, 1e6);
  EXPECT_NEAR(SteadyMean(rows)[0], 8, 0.3);
  EXPECT_NEAR(SteadyMean(rows)[1], 0, 0.3);
}

TEST(Findings, ABadShotIsNotAlsoBlamedForBeingUnlikeItsClass) {
  Results image{.suggested_class = "hat", .findings = "mislabelled copy", .label_quality = 0.1};
  AddFlaws(image, std::vector{Finding::kDark, Finding::kBlurry});
  EXPECT_EQ(image, (Results{.findings = "copy blurry dark", .label_quality = 0.5}));
  EXPECT_THAT([] { ParseFinding("odd"); }, ThrowsError("choose from: off-topic mislabelled"));
}

}  // namespace
}  // namespace hack
