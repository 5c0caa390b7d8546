// What ./run lint precompiles for the sources in core/ and tests/paper/.

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <bits/stdc++.h>
