#pragma once

// Includes LibTorch: for core/ only. Tensors are named, and start, as PyTorch's layers have them.

#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "core/dense/dense.h"
#include "core/encoders/weights.h"

namespace hack {

enum class Mode : std::uint8_t { kTraining, kInference };

class Linear {
 public:
  Linear(Weights& weights, const std::string& name, std::int64_t inputs, std::int64_t outputs)
      : weight_(weights.Uniform(name + ".weight", {outputs, inputs}, 1 / std::sqrt(inputs))),
        bias_(weights.Uniform(name + ".bias", {outputs}, 1 / std::sqrt(inputs))) {}

  at::Tensor operator()(const at::Tensor& rows) const { return Dense(rows, weight_, bias_); }

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

class Convolution {
 public:
  struct Options {
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
    std::int64_t kernel = 0;
    std::int64_t stride = 1;
    std::int64_t padding = 0;
    bool bias = true;
  };

  Convolution(Weights& weights, const std::string& name, const Options& options)
      : stride_(options.stride), padding_(options.padding) {
    const double bound = 1 / std::sqrt(options.inputs * options.kernel * options.kernel);
    weight_ = weights.Uniform(name + ".weight",
                              {options.outputs, options.inputs, options.kernel, options.kernel}, bound);
    if (options.bias) bias_ = weights.Uniform(name + ".bias", {options.outputs}, bound);
  }

  at::Tensor operator()(const at::Tensor& maps) const {
    return at::conv2d(maps, weight_, bias_, stride_, padding_);
  }

  const at::Tensor& weight() const { return weight_; }
  at::Tensor bias() const { return bias_.value_or(at::Tensor()); }

 private:
  std::int64_t stride_;
  std::int64_t padding_;
  at::Tensor weight_;
  std::optional<at::Tensor> bias_;
};

class BatchNorm {
 public:
  BatchNorm(Weights& weights, const std::string& name, std::int64_t channels)
      : weight_(weights.Filled(name + ".weight", channels, 1)),
        bias_(weights.Filled(name + ".bias", channels, 0)),
        mean_(weights.Untrained(name + ".running_mean", channels, 0)),
        variance_(weights.Untrained(name + ".running_var", channels, 1)) {}

  at::Tensor operator()(const at::Tensor& maps, Mode mode) const {
    return at::batch_norm(maps, weight_, bias_, mean_, variance_, mode == Mode::kTraining, /*momentum=*/0.1,
                          /*eps=*/1e-5, /*cudnn_enabled=*/true);
  }

 private:
  at::Tensor weight_;
  at::Tensor bias_;
  at::Tensor mean_;
  at::Tensor variance_;
};

}  // namespace hack
