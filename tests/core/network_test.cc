#include "core/encoders/network.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/tensor.h>

#include "core/encoders/inference.h"
#include "core/encoders/principal_components.h"
#include "core/training/optimiser.h"
#include "tests/core/devices.h"
#include "tests/core/pictures.h"
#include "tests/core/throws.h"

namespace hack {
namespace {

using Networks = OnEachDevice;
HACK_ON_EACH_DEVICE(Networks);

std::int64_t ParameterCount(Recipe recipe, const Architecture& architecture) {
  Generator generator(0, "");
  Weights weights(generator, {});
  MakeTrunk(Completed({recipe, architecture}), weights);
  std::int64_t count = 0;
  for (const at::Tensor& tensor : weights.Trainable()) count += tensor.numel();
  return count;
}

// The published networks' sizes, less their last layer of ten classes.
TEST(Trunks, HaveThePublishedSizes) {
  EXPECT_EQ(ParameterCount(Recipe::kAnchored, Architecture::kLeNet), 61706 - 850);
  EXPECT_EQ(ParameterCount(Recipe::kAnchored, Architecture::kResNet20), 269722 - 650);
  EXPECT_EQ(ParameterCount(Recipe::kPaper, Architecture::kLeNet), 520 + 25050 + 80100 + 10100 + 6464);
}

TEST(Weights, OfAnotherNetworkAreRefused) {
  Generator generator(0, "");
  Weights weights(generator, {});
  const Network paper({Recipe::kPaper, Architecture::kLeNet, 28}, weights);
  const std::string saved = weights.Save();
  Weights loaded(saved, {});
  EXPECT_THAT([&] { Network({Recipe::kAnchored, Architecture::kLeNet, 28}, loaded); },
              ThrowsError("conv1.weight"));
}

TEST_P(Networks, TakeEverySizeAndRiseWithBothAnchors) {
  for (const Architecture& architecture : {Architecture::kLeNet, Architecture::kResNet20}) {
    for (const int size : {16, 37}) {
      const EncoderSpec spec{Recipe::kAnchored, architecture, size};
      Generator generator(0, "");
      Weights weights(generator, device());
      const Network network(spec, weights);
      const Features image = NoiseRows(spec.RowShape(), 1, 0);
      const auto length = [&](Anchors anchors) {
        const at::Tensor input = InputsOf(image).to(weights.device());
        Point tangent;
        Infer(device(), [&] { tangent = network.Tangents(input, {&anchors, 1}).front(); });
        return std::sqrt(tangent.SquaredLength());
      };
      EXPECT_GT(length({1, 0}), length({0, 0}));
      EXPECT_GT(length({0, 1}), length({0, 0}));
      EXPECT_GT(length({20, 0}), 5);
    }
  }
}

// Under a constant gradient, each of Adam's steps is as long as the rate.
TEST_P(Networks, AdamMatchesItsClosedForm) {
  const at::Tensor parameter = at::tensor({1.0F, 1.0F}).to(TorchDevice(device())).requires_grad_();
  Optimiser adam({parameter}, Optimiser::Rule::kAdam);
  adam.SetRate(0.1);
  for (int step = 0; step < 5; ++step) {
    (30 * parameter[0] - 0.01 * parameter[1]).backward();
    adam.Step();
  }
  EXPECT_NEAR(parameter[0].item<double>(), 0.5, 1e-5);
  EXPECT_NEAR(parameter[1].item<double>(), 1.5, 1e-5);
}

TEST_P(Networks, PrincipalComponentsFindThePlantedAxes) {
  Generator generator(7, "");
  std::vector<float> values;
  for (int i = 0; i < 2000 * 20; ++i) {
    const double spread = i % 20 == 3 ? 5 : 0.1;
    values.push_back(static_cast<float>(9 + (i % 20 == 11 ? 2 : spread) * generator.Normal()));
  }
  const auto found =
      FindPrincipalComponents(at::tensor(values).view({2000, 20}).to(TorchDevice(device())), 2, generator);
  EXPECT_GT(found.axes[3][0].abs().item<double>(), 0.999);
  EXPECT_GT(found.axes[11][1].abs().item<double>(), 0.999);
  EXPECT_NEAR(found.variances[0].item<double>(), 25, 2);
}

}  // namespace
}  // namespace hack
