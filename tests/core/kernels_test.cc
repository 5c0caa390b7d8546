#include <ATen/TensorOperators.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/tensor.h>
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "core/check/check.h"
#include "core/convolution/lenet_maps.h"
#include "core/dense/dense.h"
#include "core/encoders/weights.h"
#include "core/training/targets.h"
#include "tests/core/devices.h"

namespace hack {
namespace {

using Kernels = OnEachDevice;
HACK_ON_EACH_DEVICE(Kernels);

void OnEachInstructionSet(const std::function<void()>& test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(Kernels, AgreeWithLibTorchAndItsAutograd) {
  OnEachInstructionSet([] { EXPECT_EQ(FindDisagreement(device()), ""); });
}

std::vector<Point> Reassigned(const Objective& objective, const Device& device,
                              const std::vector<Point>& particles, const std::vector<Point>& points,
                              const std::vector<std::int64_t>& rows, float loyalty) {
  const Targets targets(particles, {}, loyalty, TorchDevice(device));
  targets.points.copy_(ToTensor(points, at::kCPU));
  objective.Reassign(at::tensor(rows).to(TorchDevice(device)), 2, targets);
  return ToPoints(targets.particles);
}

TEST_P(Kernels, ReassignWithinEachBatchAndKeepTheStartingRadius) {
  const std::vector<Point> particles{{0.125, 0}, {0.75, 0}, {-0.5, 0}};
  for (const Objective* const objective : {&FusedObjective(), &PlainObjective()}) {
    EXPECT_THAT(Reassigned(*objective, device(), particles, {{-0.4, 0}, {0.1, 0}, {0.7, 0}}, {2, 0, 1}, 0),
                testing::ElementsAre(particles[2], particles[1], particles[0]));
    const std::vector<Point> crossed{{0.45, 0}, {0.35, 0}, {0, 0}};
    EXPECT_EQ(Reassigned(*objective, device(), particles, crossed, {0, 1}, 0)[0], particles[1]);
    EXPECT_EQ(Reassigned(*objective, device(), particles, crossed, {0, 1}, 2), particles);
    EXPECT_THAT(Reassigned(*objective, device(), particles, {{NAN, 0}, {1, 0}, {INFINITY, 0}}, {0, 1, 2}, 2),
                testing::UnorderedElementsAreArray(particles));
  }
}

struct StackCase {
  std::int64_t images, channels, side, padding, first, second;
};

// The rows, and then each parameter's gradient.
std::vector<at::Tensor> Through(const auto& maps, const StackCase& shape) {
  Generator generator(0, "");
  Weights weights(generator, {});
  const StackParameters parameters{weights.Uniform("a", {shape.first, shape.channels, 5, 5}, 0.2),
                                   weights.Uniform("b", {shape.first}, 0.2),
                                   weights.Uniform("c", {shape.second, shape.first, 5, 5}, 0.1),
                                   weights.Uniform("d", {shape.second}, 0.1)};
  const at::Tensor images =
      weights.Uniform("e", {shape.images, shape.channels, shape.side, shape.side}, 1).detach();
  const at::Tensor rows = maps(images, parameters, shape.padding);
  rows.backward(weights.Uniform("f", rows.sizes(), 1).detach());
  return {rows, parameters[0].grad(), parameters[1].grad(), parameters[2].grad(), parameters[3].grad()};
}

TEST(LeNetMaps, MatchLibTorchsConvolutionsAndTheirGradients) {
  for (const StackCase& shape :
       {StackCase{37, 1, 28, 2, 6, 16}, {17, 1, 28, 0, 20, 50}, {1, 1, 16, 0, 2, 2}, {5, 3, 39, 2, 4, 6}}) {
    ConfigureCompute(shape.images > 20 ? 2 : 1);
    const std::vector<at::Tensor> wanted = Through(PlainLeNetMaps, shape);
    OnEachInstructionSet([&] {
      const std::vector<at::Tensor> found = Through(LeNetMaps, shape);
      for (std::size_t i = 0; i < wanted.size(); ++i)
        EXPECT_TRUE(found[i].allclose(wanted[i], 1e-4, 1e-4)) << "side " << shape.side << ", tensor " << i;
    });
  }
}

// The outputs, and then the gradients of the rows, the weight and the bias.
std::vector<at::Tensor> ThroughLayer(const auto& layer, std::int64_t count, std::int64_t inputs,
                                     std::int64_t outputs) {
  Generator generator(0, "");
  Weights weights(generator, {});
  const at::Tensor rows = weights.Uniform("a", {count, inputs}, 1);
  const at::Tensor weight = weights.Uniform("b", {outputs, inputs}, 1);
  const at::Tensor bias = weights.Uniform("c", {outputs}, 1);
  const at::Tensor out = layer(rows, weight, bias);
  out.backward(weights.Uniform("d", out.sizes(), 1).detach());
  return {out, rows.grad(), weight.grad(), bias.grad()};
}

TEST(Dense, MatchesLibTorchsLayerAndItsGradients) {
  ConfigureCompute(2);
  for (const auto& [count, inputs, outputs] : {std::tuple{385, 400, 120}, {1, 1, 1}, {7, 33, 3}}) {
    const std::vector<at::Tensor> wanted = ThroughLayer(at::linear, count, inputs, outputs);
    OnEachInstructionSet([&] {
      const std::vector<at::Tensor> found = ThroughLayer(Dense, count, inputs, outputs);
      for (std::size_t i = 0; i < wanted.size(); ++i)
        EXPECT_TRUE(found[i].allclose(wanted[i], 1e-4, 1e-4)) << count << " rows, tensor " << i;
    });
  }
}

}  // namespace
}  // namespace hack
