#include "core/dense/dense.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include "core/dense/product.h"

namespace hack {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

MatrixView ViewOf(const at::Tensor& matrix) {
  return {matrix.const_data_ptr<float>(), matrix.size(0), matrix.size(1), matrix.stride(0), matrix.stride(1)};
}

at::Tensor Product(const at::Tensor& left, const at::Tensor& right) {
  constexpr std::int64_t kLeastRowsForAThread = 48;
  at::Tensor out = at::empty({left.size(0), right.size(1)});
  at::parallel_for(0, left.size(0), kLeastRowsForAThread, [&](std::int64_t begin, std::int64_t end) {
    MatrixView share = ViewOf(left);
    share.values += begin * share.row_stride;
    share.rows = end - begin;
    Multiply(share, ViewOf(right), out.data_ptr<float>() + begin * right.size(1));
  });
  return out;
}

struct DenseFunction : torch::autograd::Function<DenseFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& rows, const at::Tensor& weight,
                            const at::Tensor& bias) {
    context->save_for_backward({rows, weight});
    return Product(rows, weight.t()).add_(bias);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& gradient = gradients[0];
    return {context->needs_input_grad(0) ? Product(gradient, saved[1]) : at::Tensor(),
            Product(gradient.t(), saved[0]), gradient.sum(0)};
  }
};

}  // namespace

at::Tensor Dense(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias) {
  return rows.is_cpu() && weight.requires_grad() ? DenseFunction::apply(rows, weight, bias)
                                                 : at::linear(rows, weight, bias);
}

}  // namespace hack
