#include <ATen/ops/affine_grid_generator.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/grid_sampler.h>
#include <ATen/ops/rsub.h>

#include "tests/paper/lab/tensors.h"

namespace hack::lab {

// Congealing (Miller, Matsakis and Viola, 2000): an affine map for each image, which together lower the
// summed entropy of the stacks of pixels. The maps descend its gradient, where the authors tried one
// parameter at a time. It runs on the CPU, since LibTorch has no repeatable gradient for a warp on a GPU.
void Congeal(Step& step) {
  constexpr int kSteps = 60;
  constexpr int kBilinear = 0;
  constexpr int kZeroPadding = 0;
  const at::Tensor images = ValuesOf(InputsOf(step.Rows("images")));
  const at::Tensor changes = images.new_zeros({images.size(0), 2, 3}).requires_grad_();
  Optimiser optimiser({changes}, Optimiser::Rule::kAdam);
  optimiser.SetRate(0.01);
  std::vector<float> entropies;
  for (int done = 0; done <= kSteps; ++done) {
    // The mean map stays the identity, or all images would shrink to nothing.
    const at::Tensor grid =
        at::affine_grid_generator(at::eye(2, 3) + changes - changes.mean(0), images.sizes(), false);
    const at::Tensor warped = at::grid_sampler(images, grid, kBilinear, kZeroPadding, false);
    const at::Tensor ink = warped.mean(0).clamp(1e-4, 1 - 1e-4);
    const at::Tensor blank = at::rsub(ink, 1);
    const at::Tensor bits = -(ink * ink.log2() + blank * blank.log2()).sum();
    entropies.push_back(bits.item<float>());
    if (done == kSteps) Give(step, "images", (255 * warped).round());
    bits.backward();
    optimiser.Step();
    step.Report(static_cast<double>(done) / kSteps);
  }
  step.Give("entropies", entropies, {std::ssize(entropies)});
}

}  // namespace hack::lab
