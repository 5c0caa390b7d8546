#pragma once

// LeNet's two convolutions on the CPU: each is 5 x 5, and is followed by 2 x 2 max pooling and ReLU.
//
// So few channels do not fill a vector, so each lane holds another image. The functions take one block of up
// to BlockSize() images, and an image's result does not depend on the others. Buffers are aligned to 64
// bytes.

#include <cstddef>
#include <cstdint>

namespace hack {

struct PooledLayer {
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;  // even
  std::int64_t side = 0;     // of the input, with its padding
  const float* weight = nullptr;
  const float* bias = nullptr;

  std::int64_t PooledSide() const { return (side - 4) / 2; }
  std::int64_t InputValues() const { return inputs * side * side; }
  std::int64_t OutputValues() const { return outputs * PooledSide() * PooledSide(); }
  std::int64_t Weights() const { return outputs * inputs * 25; }
};

// Sizes are in floats for each lane.
struct ConvolutionStack {
  PooledLayer first;
  PooledLayer second;
  std::int64_t padding = 0;  // of the first

  std::int64_t ImageValues() const {
    return first.inputs * (first.side - 2 * padding) * (first.side - 2 * padding);
  }
  std::int64_t TapeSize() const {
    return first.InputValues() + 2 * first.OutputValues() + 2 * second.OutputValues();
  }
  std::int64_t ScratchSize() const { return 5 * first.OutputValues() + 5 * second.OutputValues(); }
  // The first layer's weight and bias, then the second's.
  std::int64_t Parameters() const {
    return first.Weights() + first.outputs + second.Weights() + second.outputs;
  }
};

std::int64_t BlockSize();

// `images` and `out` have a row for each of `count` images. Fills `tape` with what BackwardBlock() needs.
void ForwardBlock(const ConvolutionStack& stack, const float* images, std::int64_t count, float* tape,
                  float* out);

// Adds to `sums`, which has a lane of each parameter's gradient for each place in a block.
void BackwardBlock(const ConvolutionStack& stack, const float* tape, const float* out_gradient,
                   std::int64_t count, float* scratch, float* sums);

}  // namespace hack
