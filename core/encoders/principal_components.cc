#include "core/encoders/principal_components.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/linalg_svd.h>

#include <algorithm>

namespace hack {
namespace {

at::Tensor Orthonormal(const at::Tensor& columns) { return std::get<0>(at::linalg_qr(columns)); }

}  // namespace

PrincipalComponents FindPrincipalComponents(const at::Tensor& rows, std::int64_t count,
                                            Generator& generator) {
  constexpr std::int64_t kSpareProbes = 6;
  constexpr int kIterations = 4;
  const at::Tensor mean = rows.mean(0);
  const at::Tensor centred = (rows - mean).cpu();
  const at::Tensor probes =
      at::empty({rows.size(1), std::min({count + kSpareProbes, rows.size(0), rows.size(1)})});
  std::generate_n(probes.data_ptr<float>(), probes.numel(), [&] { return generator.Normal(); });
  at::Tensor range = Orthonormal(centred.mm(probes));
  for (int i = 0; i < kIterations; ++i) range = Orthonormal(centred.mm(Orthonormal(centred.t().mm(range))));
  const auto [left, strengths, right] = at::linalg_svd(range.t().mm(centred), /*full_matrices=*/false);
  const std::int64_t kept = std::min({count, rows.size(0) - 1, rows.size(1)});
  const auto padded = [&](const at::Tensor& found) {
    return at::constant_pad_nd(found.slice(-1, 0, kept), {0, count - kept}).to(rows.device());
  };
  return {.mean = mean, .axes = padded(right.t()), .variances = padded(strengths.square() / rows.size(0))};
}

}  // namespace hack
