#include "core/convolution/stack.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/convolution/stack.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Index = std::int64_t;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr Index kLanes = hn::MaxLanes(Floats());

// Maps are arrays of vectors, by channel, row and column. Every inner loop below works on two channels and
// two columns, which keeps its sums within AVX2's sixteen registers.
HWY_INLINE Vector At(const float* map, Index place) { return hn::Load(Floats(), map + place * kLanes); }
HWY_INLINE void Put(Vector value, float* map, Index place) {
  hn::Store(value, Floats(), map + place * kLanes);
}
HWY_INLINE Vector All(float value) { return hn::Set(Floats(), value); }

// `choices` gets the corner that pooling took, from 0 to 3, or -1 where ReLU took none.
HWY_INLINE void Pool(const Vector (&corners)[4], float* out, float* choices, Index place) {
  Vector best = All(0);
  Vector choice = All(-1);
  for (int corner = 0; corner < 4; ++corner) {
    choice = hn::IfThenElse(hn::Gt(corners[corner], best), All(static_cast<float>(corner)), choice);
    best = hn::Max(best, corners[corner]);
  }
  Put(best, out, place);
  Put(choice, choices, place);
}

void Convolve(const PooledLayer layer, const float* in, float* out, float* choices) {
  const Index pooled = layer.PooledSide();
  for (Index cell = 0; cell < pooled * pooled; ++cell) {
    const float* const patch = in + 2 * (cell / pooled * layer.side + cell % pooled) * kLanes;
    for (Index output = 0; output < layer.outputs; output += 2) {
      Vector sums[2][4];
      for (int o = 0; o < 2; ++o) {
        for (Vector& sum : sums[o]) sum = All(layer.bias[output + o]);
      }
      const float* weights = layer.weight + output * layer.inputs * 25;
      for (Index input = 0; input < layer.inputs; ++input) {
        const float* upper = patch + input * layer.side * layer.side * kLanes;
        HWY_UNROLL(1)
        for (int ky = 0; ky < 5; ++ky, weights += 5, upper += layer.side * kLanes) {
          const float* const lower = upper + layer.side * kLanes;
          for (int kx = 0; kx < 5; ++kx) {
            for (int o = 0; o < 2; ++o) {
              const Vector weight = All(weights[o * layer.inputs * 25 + kx]);
              sums[o][0] = hn::MulAdd(weight, At(upper, kx), sums[o][0]);
              sums[o][1] = hn::MulAdd(weight, At(upper, kx + 1), sums[o][1]);
              sums[o][2] = hn::MulAdd(weight, At(lower, kx), sums[o][2]);
              sums[o][3] = hn::MulAdd(weight, At(lower, kx + 1), sums[o][3]);
            }
          }
        }
      }
      for (int o = 0; o < 2; ++o) Pool(sums[o], out, choices, (output + o) * pooled * pooled + cell);
    }
  }
}

// Takes the gradient back through ReLU and pooling, and adds up the biases' on the way.
void Spread(const PooledLayer layer, const float* gradient, const float* choices, float* spread,
            float* biases) {
  const Index pooled = layer.PooledSide();
  for (Index output = 0; output < layer.outputs; ++output) {
    Vector total = At(biases, output);
    for (Index row = output * pooled; row < (output + 1) * pooled; ++row) {
      for (Index column = 0; column < pooled; ++column) {
        const Vector value = At(gradient, row * pooled + column);
        const Vector choice = At(choices, row * pooled + column);
        total = hn::Add(total, hn::IfThenElseZero(hn::Ge(choice, All(0)), value));
        for (int corner = 0; corner < 4; ++corner) {
          Put(hn::IfThenElseZero(hn::Eq(choice, All(static_cast<float>(corner))), value), spread,
              (2 * row + corner / 2) * 2 * pooled + 2 * column + corner % 2);
        }
      }
    }
    Put(total, biases, output);
  }
}

// One row of the kernel, for one input and two outputs.
HWY_INLINE void AddKernelRow(const PooledLayer& layer, const float* in, const float* spread, float* totals) {
  const Index side = 2 * layer.PooledSide();
  Vector sums[2][5];
  for (int o = 0; o < 2; ++o) {
    for (int kx = 0; kx < 5; ++kx) sums[o][kx] = At(totals, o * layer.inputs * 25 + kx);
  }
  for (Index y = 0; y < side; ++y, in += layer.side * kLanes, spread += side * kLanes) {
    for (Index x = 0; x < side; x += 2) {
      const Vector left[2] = {At(spread, x), At(spread, side * side + x)};
      const Vector right[2] = {At(spread, x + 1), At(spread, side * side + x + 1)};
      for (int k = 0; k < 6; ++k) {
        const Vector value = At(in, x + k);
        for (int o = 0; o < 2; ++o) {
          if (k < 5) sums[o][k] = hn::MulAdd(left[o], value, sums[o][k]);
          if (k > 0) sums[o][k - 1] = hn::MulAdd(right[o], value, sums[o][k - 1]);
        }
      }
    }
  }
  for (int o = 0; o < 2; ++o) {
    for (int kx = 0; kx < 5; ++kx) Put(sums[o][kx], totals, o * layer.inputs * 25 + kx);
  }
}

void AddWeightGradient(const PooledLayer layer, const float* in, const float* spread, float* totals) {
  const Index area = 4 * layer.PooledSide() * layer.PooledSide();
  for (Index output = 0; output < layer.outputs; output += 2) {
    for (Index input = 0; input < layer.inputs; ++input) {
      HWY_UNROLL(1)
      for (Index ky = 0; ky < 5; ++ky) {
        AddKernelRow(layer, in + (input * layer.side + ky) * layer.side * kLanes,
                     spread + output * area * kLanes,
                     totals + ((output * layer.inputs + input) * 25 + ky * 5) * kLanes);
      }
    }
  }
}

// What two columns of the outputs give to six columns of one row, in two inputs.
HWY_INLINE void AddInputPatch(const PooledLayer& layer, const float* spread, Index input, Index row,
                              float* patch) {
  const Index side = 2 * layer.PooledSide();
  Vector sums[2][6];
  for (int i = 0; i < 2; ++i) {
    for (int k = 0; k < 6; ++k) sums[i][k] = At(patch, i * layer.side * layer.side + k);
  }
  for (Index y = std::max<Index>(row - 4, 0); y <= std::min(row, side - 1); ++y) {
    const float* weights = layer.weight + input * 25 + (row - y) * 5;
    const float* pair = spread + y * side * kLanes;
    for (Index output = 0; output < layer.outputs; ++output) {
      const Vector left = At(pair, 0);
      const Vector right = At(pair, 1);
      for (int i = 0; i < 2; ++i) {
        for (int kx = 0; kx < 5; ++kx) {
          const Vector weight = All(weights[i * 25 + kx]);
          sums[i][kx] = hn::MulAdd(weight, left, sums[i][kx]);
          sums[i][kx + 1] = hn::MulAdd(weight, right, sums[i][kx + 1]);
        }
      }
      weights += layer.inputs * 25;
      pair += side * side * kLanes;
    }
  }
  for (int i = 0; i < 2; ++i) {
    for (int k = 0; k < 6; ++k) Put(sums[i][k], patch, i * layer.side * layer.side + k);
  }
}

void FindInputGradient(const PooledLayer layer, const float* spread, float* gradient) {
  const Index side = 2 * layer.PooledSide();
  std::fill_n(gradient, layer.InputValues() * kLanes, 0);
  for (Index x = 0; x < side; x += 2) {
    for (Index row = 0; row < side + 4; ++row) {
      for (Index input = 0; input < layer.inputs; input += 2) {
        AddInputPatch(layer, spread + x * kLanes, input, row,
                      gradient + ((input * layer.side + row) * layer.side + x) * kLanes);
      }
    }
  }
}

// Where each part of a tape starts. The images come first.
struct Tape {
  explicit Tape(const ConvolutionStack& stack)
      : maps(stack.first.InputValues() * kLanes),
        first_choices(maps + stack.first.OutputValues() * kLanes),
        out(first_choices + stack.first.OutputValues() * kLanes),
        second_choices(out + stack.second.OutputValues() * kLanes) {}

  Index maps;
  Index first_choices;
  Index out;
  Index second_choices;
};

void Interleave(const float* rows, Index stride, Index count, Index width, float* lanes) {
  for (Index lane = 0; lane < count; ++lane) {
    for (Index i = 0; i < width; ++i) lanes[i * kLanes + lane] = rows[lane * stride + i];
  }
}

Index Lanes() { return kLanes; }

void Forward(const ConvolutionStack& stack, const float* images, Index count, float* tape, float* out) {
  const Tape at(stack);
  const Index padded = stack.first.side;
  const Index side = padded - 2 * stack.padding;
  std::fill_n(tape, at.maps, 0);
  for (Index row = 0; row < stack.first.inputs * side; ++row) {
    const Index place = (row / side * padded + row % side + stack.padding) * padded + stack.padding;
    Interleave(images + row * side, stack.ImageValues(), count, side, tape + place * kLanes);
  }
  Convolve(stack.first, tape, tape + at.maps, tape + at.first_choices);
  Convolve(stack.second, tape + at.maps, tape + at.out, tape + at.second_choices);
  const Index width = stack.second.OutputValues();
  for (Index lane = 0; lane < count; ++lane) {
    for (Index i = 0; i < width; ++i) out[lane * width + i] = tape[at.out + i * kLanes + lane];
  }
}

void Backward(const ConvolutionStack& stack, const float* tape, const float* out_gradient, Index count,
              float* scratch, float* sums) {
  const Tape at(stack);
  const auto& [first, second, padding] = stack;
  float* const pooled = scratch;
  float* const spread = pooled + (first.OutputValues() + second.OutputValues()) * kLanes;
  float* const second_sums = sums + (first.Weights() + first.outputs) * kLanes;

  std::fill_n(pooled, second.OutputValues() * kLanes, 0);
  Interleave(out_gradient, second.OutputValues(), count, second.OutputValues(), pooled);
  Spread(second, pooled, tape + at.second_choices, spread, second_sums + second.Weights() * kLanes);
  AddWeightGradient(second, tape + at.maps, spread, second_sums);
  FindInputGradient(second, spread, pooled);
  Spread(first, pooled, tape + at.first_choices, spread, sums + first.Weights() * kLanes);
  AddWeightGradient(first, tape, spread, sums);
}

}  // namespace
}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hack {

HWY_EXPORT(Lanes);
HWY_EXPORT(Forward);
HWY_EXPORT(Backward);

std::int64_t BlockSize() { return HWY_DYNAMIC_DISPATCH(Lanes)(); }

void ForwardBlock(const ConvolutionStack& stack, const float* images, std::int64_t count, float* tape,
                  float* out) {
  HWY_DYNAMIC_DISPATCH(Forward)(stack, images, count, tape, out);
}

void BackwardBlock(const ConvolutionStack& stack, const float* tape, const float* out_gradient,
                   std::int64_t count, float* scratch, float* sums) {
  HWY_DYNAMIC_DISPATCH(Backward)(stack, tape, out_gradient, count, scratch, sums);
}

}  // namespace hack
#endif
