#include "core/pretrained/registry.h"

#include <ATen/ops/full.h>
#include <gmock/gmock.h>

#include "backbone_list.h"
#include "core/encoders/encoder_spec.h"
#include "core/pretrained/frozen_network.h"
#include "tests/core/throws.h"

namespace hack {
namespace {

TEST(Registry, HasTheNamesThatTheClientOffers) {
  std::vector<std::string> names;
  for (const BackboneEntry& entry : RegisteredBackbones()) {
    names.push_back(entry.name);
    EXPECT_EQ(ParseArchitecture(entry.name).backbone().weights.sha256, entry.weights.sha256);
  }
#define HACK_NAME(stem, name) name,
  EXPECT_EQ(names, (std::vector<std::string>{HACK_FOR_EACH_BACKBONE(HACK_NAME)}));
#undef HACK_NAME
  EXPECT_THAT([] { ParseArchitecture("vgg"); },
              ThrowsError("unknown encoder 'vgg'; choose from: lenet resnet20 dinov2-small resnet18"));
}

TEST(Registry, EachNetworkHasTheWidthAndTheParametersThatItsEntryStates) {
  for (const BackboneEntry& entry : RegisteredBackbones()) {
    SCOPED_TRACE(entry.name);
    double parameters = 0;
    const SavedTensors made_up = [&](const std::string& /*name*/, at::IntArrayRef shape) {
      const at::Tensor tensor = at::full(shape, 1e-3);
      parameters += static_cast<double>(tensor.numel());
      return tensor;
    };
    const int side = entry.sizes.least;
    const auto network = entry.make({.saved = made_up, .side = side});
    EXPECT_THAT(network->Forward(at::full({2, 3, side, side}, 0.5)).sizes().vec(),
                testing::ElementsAre(2, entry.width));
    EXPECT_NEAR(parameters / static_cast<double>(entry.parameters), 1, 0.01);
    EXPECT_EQ(Completed({.architecture = Architecture(entry)}).size, entry.sizes.usual);
  }
}

TEST(Registry, AnEntryThatIsMadeAtRunTimeServesAsAnArchitecture) {
  const BackboneEntry entry{.name = "someone/theirs",
                            .width = 96,
                            .sizes = {.usual = 64, .least = 32, .most = 128, .step = 16},
                            .parameters = 1000};
  const Architecture architecture(entry);
  EXPECT_TRUE(IsBackbone(architecture));
  EXPECT_NE(architecture, ParseArchitecture("resnet18"));
  const EncoderSpec spec = Completed({.architecture = architecture, .precision = Precision::kBfloat16});
  EXPECT_EQ(spec.InputShape(), (FeatureShape{.channels = 3, .side = 64}));
  EXPECT_EQ(spec.RowShape(), FeatureShape{.width = 96});
  EXPECT_EQ(spec.BackboneBytes(), 4000);
  const EncoderSpec off_step{.architecture = architecture, .size = 40};
  EXPECT_THAT([&] { Completed(off_step); },
              ThrowsError("someone/theirs takes a size from 32 to 128 pixels in steps of 16, not 40"));
}

}  // namespace
}  // namespace hack
