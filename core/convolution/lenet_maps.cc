#include "core/convolution/lenet_maps.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include "core/convolution/stack.h"

namespace hack {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

ConvolutionStack StackOf(std::int64_t side, at::ArrayRef<at::Tensor> parameters, std::int64_t padding) {
  const auto layer = [&](std::size_t index, std::int64_t input_side) {
    const at::Tensor& weight = parameters[index];
    return PooledLayer{weight.size(1), weight.size(0), input_side, weight.const_data_ptr<float>(),
                       parameters[index + 1].const_data_ptr<float>()};
  };
  const PooledLayer first = layer(0, side + 2 * padding);
  return {first, layer(2, first.PooledSide()), padding};
}

// Cuts `count` images into blocks, and those into one share for each thread.
struct Blocks {
  explicit Blocks(std::int64_t images) : count(images) {}

  // Calls `visit(share, block, first image, images)`.
  void ForEach(const auto& visit) const {
    at::parallel_for(0, shares, 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t share = begin; share < end; ++share) {
        for (std::int64_t block = share; block < blocks; block += shares)
          visit(share, block, block * lanes, std::min(lanes, count - block * lanes));
      }
    });
  }

  std::int64_t count;
  std::int64_t lanes = BlockSize();
  std::int64_t blocks = (count + lanes - 1) / lanes;
  std::int64_t shares = std::min<std::int64_t>(at::get_num_threads(), blocks);
};

float* RowOf(const at::Tensor& rows, std::int64_t row) {
  return rows.data_ptr<float>() + row * rows.stride(0);
}

// Returns the rows, and a tape for each block if they are to be kept.
std::pair<at::Tensor, at::Tensor> Forward(const ConvolutionStack& stack, const at::Tensor& images,
                                          bool keep) {
  const Blocks cut(images.size(0));
  const at::Tensor out = at::empty({cut.count, stack.second.OutputValues()});
  const at::Tensor tapes = at::empty({keep ? cut.blocks : cut.shares, stack.TapeSize(), cut.lanes});
  cut.ForEach([&](std::int64_t share, std::int64_t block, std::int64_t first, std::int64_t count) {
    ForwardBlock(stack, RowOf(images, first), count, RowOf(tapes, keep ? block : share), RowOf(out, first));
  });
  return {out, tapes};
}

struct Differentiable : torch::autograd::Function<Differentiable> {
  static at::Tensor forward(AutogradContext* context, at::TensorList parameters, const at::Tensor& images,
                            std::int64_t padding) {
    const auto [out, tapes] = Forward(StackOf(images.size(2), parameters, padding), images, /*keep=*/true);
    context->save_for_backward({parameters[0], parameters[1], parameters[2], parameters[3], tapes});
    context->saved_data["side"] = images.size(2);
    context->saved_data["padding"] = padding;
    return out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const ConvolutionStack stack =
        StackOf(context->saved_data["side"].toInt(), saved, context->saved_data["padding"].toInt());
    const at::Tensor gradient = gradients[0].contiguous();
    const Blocks cut(gradient.size(0));
    const at::Tensor scratch = at::empty({cut.shares, stack.ScratchSize(), cut.lanes});
    const at::Tensor sums = at::zeros({cut.shares, stack.Parameters(), cut.lanes});
    cut.ForEach([&](std::int64_t share, std::int64_t block, std::int64_t first, std::int64_t count) {
      BackwardBlock(stack, RowOf(saved.back(), block), RowOf(gradient, first), count, RowOf(scratch, share),
                    RowOf(sums, share));
    });
    variable_list found = sums.sum(2).sum(0).split_with_sizes(
        {saved[0].numel(), saved[1].numel(), saved[2].numel(), saved[3].numel()});
    for (std::size_t i = 0; i < found.size(); ++i) found[i] = found[i].view_as(saved[i]);
    found.resize(found.size() + 2);  // none for the images and the padding
    return found;
  }
};

}  // namespace

// Pooling commutes with ReLU, and doing it first leaves a quarter of the values.
at::Tensor PlainLeNetMaps(const at::Tensor& images, const StackParameters& parameters, std::int64_t padding) {
  const at::Tensor maps =
      at::max_pool2d(at::conv2d(images, parameters[0], parameters[1], 1, padding), 2).relu();
  return at::max_pool2d(at::conv2d(maps, parameters[2], parameters[3]), 2).relu().flatten(1);
}

at::Tensor LeNetMaps(const at::Tensor& images, const StackParameters& parameters, std::int64_t padding) {
  if (!images.is_cpu()) return PlainLeNetMaps(images, parameters, padding);
  if (parameters[0].requires_grad())
    return Differentiable::apply(at::TensorList(parameters), images.contiguous(), padding);
  return Forward(StackOf(images.size(2), parameters, padding), images.contiguous(), /*keep=*/false).first;
}

}  // namespace hack
