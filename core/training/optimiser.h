#pragma once

// Includes LibTorch: for core/ only.

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

namespace hack {

double CosineRate(double first, double last, int epoch, int epochs);

// It joins the gradients into one tensor, and keeps its rate and its count of steps on their device. So a
// step is a few operations, and can be replayed from a CUDA graph. Each parameter stays in memory of its own,
// which is aligned as cuBLAS wants.
class Optimiser {
 public:
  enum class Rule : std::uint8_t { kSgd, kAdam };  // Adam has PyTorch's default constants

  Optimiser(std::vector<at::Tensor> parameters, Rule rule);
  void SetRate(double rate) { rate_.fill_(rate); }
  // Uses up the gradients.
  void Step();

  // What it has learnt of the gradients. Writing to these changes it.
  std::vector<at::Tensor> State() const { return {means_, squares_, unfilled_}; }

 private:
  // What to take from the parameters. It may overwrite `gradient`.
  at::Tensor Change(const at::Tensor& gradient);

  std::vector<at::Tensor> parameters_;
  Rule rule_;
  at::Tensor rate_;
  at::Tensor means_;
  at::Tensor squares_;
  at::Tensor decays_;    // of those two
  at::Tensor unfilled_;  // the weight that their first zeros still have
};

}  // namespace hack
