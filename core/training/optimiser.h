#pragma once

// Includes LibTorch: for core/ only.

#include <ATen/core/Tensor.h>

#include <vector>

namespace hack {

double CosineRate(double first, double last, int epoch, int epochs);

// Both optimisers use up the gradients that they step on.
void SgdStep(const std::vector<at::Tensor>& parameters, double rate);

// With PyTorch's default constants.
class Adam {
 public:
  explicit Adam(std::vector<at::Tensor> parameters);
  void Step(double rate);

 private:
  std::vector<at::Tensor> parameters_;
  std::vector<at::Tensor> means_;
  std::vector<at::Tensor> squares_;
  int steps_ = 0;
};

}  // namespace hack
