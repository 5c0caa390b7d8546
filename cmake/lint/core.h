// What ./run lint precompiles for the sources in core/.

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <bits/stdc++.h>
