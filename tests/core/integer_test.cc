#include <ATen/TensorOperators.h>
#include <ATen/ops/full.h>
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <random>

#include "core/encoders/weights.h"
#include "core/integer/transformer.h"
#include "core/pretrained/frozen_network.h"
#include "core/pretrained/vision_transformer.h"

namespace hack {
namespace {

std::vector<float> Noise(std::size_t count, float deviation, std::mt19937& draws) {
  std::vector<float> values(count);
  std::ranges::generate(values, [&] { return std::normal_distribution<float>(0, deviation)(draws); });
  return values;
}

TEST(Integers, EveryInstructionSetWithFusedProductsGivesTheSameBits) {
  if (!CpuSuitsIntegers()) GTEST_SKIP() << "this CPU has no AVX2";
  std::mt19937 draws(0);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  const TransformerShape shape{
      .width = 32, .heads = 2, .hidden = 32, .blocks = 2, .patch = 5, .epsilon = 1e-6};
  const std::vector<float> row = Noise(32, 1, draws);
  std::vector<float> square = Noise(32 * 32, 0.2F, draws);
  std::fill_n(square.begin(), 32, 0.5F);  // such a row would overflow AVX2's sums of two products
  const LayerView norm{row, row};
  const LayerView layer{square, row};
  const IntegerBlock block(shape, {norm, layer, layer, layer, layer, norm, layer, layer});
  const IntegerTransformer network{
      shape,         40, InShorts(Noise(32 * 75, 0.1F, draws), 32), Noise(65 * 32, 1, draws), std::nullopt,
      {block, block}};
  const std::vector<float> image = Noise(3 * 40 * 40, 1, draws);
  std::vector<float> first(65 * 32);
  Transform(network, {image, first});
  EXPECT_THAT(first, testing::Each(testing::AllOf(testing::Ne(0), testing::FloatNear(0, 1e3))));
  for (const std::int64_t disabled : {std::int64_t{HWY_AVX3}, std::int64_t{0}}) {
    hwy::DisableTargets(disabled);
    for (const bool vnni : {false, true}) {
      std::vector<float> tokens(first.size());
      Transform(network, {image, tokens, vnni});
      EXPECT_EQ(tokens, first) << "without targets " << disabled << ", with VNNI " << vnni;
    }
  }
}

TEST(Integers, EveryFamilyAndActivationGivesNearlyWhatFloatingPointGives) {
  using enum TransformerFamily;
  using enum Activation;
  for (const auto& [family, activation] : {std::pair{kDinov2, kGelu},
                                           {kDinov2, kSwiGlu},
                                           {kVit, kGelu},
                                           {kClip, kQuickGelu},
                                           {kSiglip, kTanhGelu}}) {
    // The hidden values take two slices, and no count of tokens fills its vectors.
    const BackboneEntry entry = WithNetwork({}, TransformerPlan{.family = family,
                                                                .shape = {48, 2, 400, 2, 7, 1e-6, activation},
                                                                .trained_grid = 5,
                                                                .registers = activation == kSwiGlu ? 3 : 0});
    for (const int side : {14, 49, 77}) {
      const auto features = [&](bool in_integers, const std::optional<float>& flat) {
        Generator generator(0, "weights");
        Weights weights(generator, {});
        const auto saved = [&](const std::string& name, at::IntArrayRef shape) {
          const double bound = shape.size() == 1 ? 1 : 3 / std::sqrt(c10::multiply_integers(shape.slice(1)));
          return weights.Uniform(name, shape, bound).detach();
        };
        const at::Tensor images = flat ? at::full({1, 3, side, side}, *flat)
                                       : weights.Uniform("images", {3, 3, side, side}, 2).detach();
        return entry.make({.saved = saved, .side = side, .in_integers = in_integers})->Forward(images);
      };
      for (const std::optional<float> flat :
           {std::optional<float>(), std::optional(0.0F), std::optional(2.5F)}) {
        const at::Tensor exact = features(false, flat);
        const auto gap = ((features(true, flat) - exact).norm() / exact.norm()).item<double>();
        EXPECT_THAT(gap, testing::AllOf(testing::Gt(0), testing::Lt(0.03)))
            << static_cast<int>(family) << ' ' << static_cast<int>(activation) << ' ' << side;
      }
    }
  }
}

}  // namespace
}  // namespace hack
