#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>

#include "core/analysis/findings.h"
#include "core/details/bank_fit.h"
#include "core/details/jury.h"
#include "core/encoders/saved_values.h"
#include "core/errors/error.h"
#include "core/random/generator.h"

namespace hack {
namespace {

// The values reach both ends of their range.
Codes RandomCodes(std::size_t count, Generator& generator) {
  Codes codes;
  for (std::size_t i = 0; i < count * kCodeWidth; ++i)
    codes.values.push_back(static_cast<std::int8_t>(std::clamp(generator.Normal() * 60, -63.0, 63.0)));
  for (std::size_t row = 0; row < count; ++row) codes.owners.push_back(static_cast<std::int32_t>(row % 3));
  return codes;
}

std::vector<float> PlainSquares(const Codes& queries, const Codes& rows, std::span<const float> surcharges) {
  std::vector<float> squares(queries.size(), CodeSearch::kFar);
  for (std::size_t query = 0; query < queries.size(); ++query) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      float square = surcharges[row];
      for (std::size_t i = 0; i < kCodeWidth; ++i) {
        const int gap = queries.row(query)[i] - rows.row(row)[i];
        square += static_cast<float>(gap * gap);
      }
      if (queries.owners[query] != rows.owners[row]) squares[query] = std::min(squares[query], square);
    }
  }
  return squares;
}

TEST(Codes, EveryInstructionSetAndTheProductsGiveTheExactNearestOfAnotherOwner) {
  Generator generator(0, "codes");
  const Codes rows = RandomCodes(2051, generator);
  Codes queries = RandomCodes(53, generator);
  queries.Append(rows, 2050);
  std::vector<float> surcharges(rows.size());
  std::ranges::generate(surcharges, [&] { return static_cast<float>(generator.Below(90'000)); });
  const std::vector<float> expected = PlainSquares(queries, rows, surcharges);
  const CodeSearch search(rows, surcharges);
  EXPECT_EQ(search.SquaresByProducts(queries), expected);
  for (const std::int64_t disabled : {HWY_AVX3 | HWY_AVX2, HWY_AVX3, 0LL}) {
    hwy::DisableTargets(disabled);
    EXPECT_EQ(search.Squares(queries), expected) << "without targets " << disabled;
  }
}

TEST(Codes, TheLargestProductsDoNotSaturateWithoutVnni) {
  const Codes rows{std::vector<std::int8_t>(8 * kCodeWidth, kCodePeak), std::vector(8, 0)};
  const Codes query{std::vector<std::int8_t>(kCodeWidth, kCodePeak), {Codes::kNobody}};
  std::vector least{CodeSearch::kFar};
  LowerToLeastCost({query.values, query.owners}, {rows.values, rows.owners}, std::vector(8, 0.0F), least,
                   false);
  EXPECT_EQ(least.front(), -2.0F * kCodeWidth * kCodePeak * kCodePeak);
}

TEST(Codes, ACoveringKeepsWhatIsRare) {
  Generator generator(0, "covering");
  const Codes kinds = RandomCodes(200, generator);
  Codes rows;
  for (std::size_t row = 0; row < 5000; ++row) rows.Append(kinds, row % 25 == 0 ? row / 25 : 0);
  const Codes chosen = ChooseCovering(rows, 256);
  EXPECT_EQ(chosen.size(), 256);
  EXPECT_THAT(CodeSearch(chosen).Squares({kinds.values, std::vector(kinds.size(), Codes::kNobody)}),
              testing::Each(0));
}

// Eight by eight patches of noise. A flaw moves that of cell 27 far off, always the same way.
Patches NoisyPatches(Generator& generator, bool has_flaw) {
  constexpr std::size_t kWidth = 32;
  Patches patches{.columns = 8, .rows = 8, .picture = {80, 160}};
  for (std::vector<std::int8_t>& layer : patches.layers) {
    for (std::size_t i = 0; i < patches.size() * kWidth; ++i)
      layer.push_back(
          static_cast<std::int8_t>(generator.Normal() * 8 + (has_flaw && i / kWidth == 27 ? 40 : 0)));
  }
  return patches;
}

class PatchBankTest : public testing::Test {
 protected:
  PatchBankTest() {
    for (int i = 0; i < 60; ++i) pictures.push_back(NoisyPatches(generator, i % 20 == 7));
  }

  std::string Fit(bool trusts_flaws, int threads = 1) const {
    const Projection projection(pictures);
    PatchSample sample;
    for (int i = 0; i < std::ssize(pictures); ++i) {
      sample.pictures.push_back(projection.Code(pictures[i], i));
      sample.owners.push_back({static_cast<std::uint8_t>(i)});
      sample.is_trusted.push_back(trusts_flaws && i % 20 == 7);
    }
    return FitPatchBank(projection, sample, {}, threads, [](double /*done*/) {});
  }

  Generator generator{0, "patches"};
  std::vector<Patches> pictures;
};

TEST_F(PatchBankTest, AFlawThatSeveralPicturesShareStaysOddUnlessItIsTrusted) {
  const Patches flawed = NoisyPatches(generator, true);
  const HeatMap map = PatchBank::In(Fit(false), 32, {})->Measure(flawed, {99});
  EXPECT_GT(map.values[27], 3);
  EXPECT_NEAR(RegionsOf(map).usual, 1, 0.1);
  EXPECT_EQ(OddestBox(map), (PixelBox{30, 60, 10, 20}));
  EXPECT_LT(PatchBank::In(Fit(true), 32, {})->Measure(flawed, {99}).values[27], 1.6);
}

TEST_F(PatchBankTest, APictureIsNotComparedWithItself) {
  const auto bank = PatchBank::In(Fit(false), 32, {});
  EXPECT_NEAR(RegionsOf(bank->Measure(pictures[3], {3})).usual, 1, 0.1);
  EXPECT_LT(RegionsOf(bank->Measure(pictures[3], {99})).usual, 0.3);
}

TEST_F(PatchBankTest, ThreadsChangeNothingAndDamageIsRefused) {
  const std::string saved = Fit(false);
  EXPECT_EQ(Fit(false, 3), saved);
  EXPECT_THROW(PatchBank::In(saved, 48, {}), Error);
  for (const auto& [name, whole] : ReadSafetensors(saved)) {
    if (name == "patches.hashes") continue;  // which says whether there is a bank
    TensorViews tensors = ReadSafetensors(saved);
    tensors[name] = {whole.type, {whole.type == "U8" ? 4 : 1}, whole.bytes.first(4)};
    EXPECT_THROW(PatchBank::In(WriteSafetensors(tensors), 32, {}), Error) << name;
  }
}

TEST(Tiling, GoesByTheTrainingImagesSizeAndThePicturesProportions) {
  const DetailSpec small{256, 300};
  EXPECT_EQ(TilesFor({300, 256}, small, 224), (TileCounts{1, 1}));
  EXPECT_EQ(TilesFor({3000, 2560}, small, 224), (TileCounts{1, 1}));
  EXPECT_EQ(TilesFor({256, 2048}, small, 224), (TileCounts{1, 8}));
  EXPECT_EQ(TilesFor({1, 1'000'000}, small, 224), (TileCounts{1, kUsualMostTiles}));
  EXPECT_EQ(TilesFor({1920, 1080}, {1080, 1920}, 224), (TileCounts{2, 4}));
  EXPECT_EQ(TilesFor({4000, 3000}, {3000, 4000}, 224), (TileCounts{4, 5}));
  EXPECT_EQ(TilesFor({4000, 3000}, {3000, 4000, 1}, 224), (TileCounts{1, 1}));
}

TEST(Defects, AreRegionsPastTheThresholdThatNothingElseExplains) {
  const auto judged = [](std::string findings, double threshold) {
    Results results{.findings = std::move(findings), .region_norm = 2.8};
    JudgeRegion(results, threshold);
    return results.findings;
  };
  EXPECT_EQ(judged("", 2.6), "defect");
  EXPECT_EQ(judged("", 2.9), "");
  EXPECT_EQ(judged("copy", 2.6), "copy defect");
  EXPECT_EQ(judged("blurry", 2.6), "blurry");
}

}  // namespace
}  // namespace hack
