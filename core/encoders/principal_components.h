#pragma once

// Includes LibTorch: for core/ only.

#include <ATen/core/Tensor.h>

#include "core/random/generator.h"

namespace hack {

struct PrincipalComponents {
  at::Tensor mean;       // (width)
  at::Tensor axes;       // (width, count); zeros past the number that the data has
  at::Tensor variances;  // (count)
};

// By randomised SVD, which holds up in float32 where the covariance's eigenvalues do not.
PrincipalComponents FindPrincipalComponents(const at::Tensor& rows, std::int64_t count, Generator& generator);

}  // namespace hack
