#pragma once

// Marks arithmetic for the CPU's vector loops, which CUDA kernels may share. On the CPU it is always inlined,
// so it is compiled for the instruction set of the loop that calls it.
#ifdef __CUDACC__
#define HACK_PORTABLE __host__ __device__ inline
#else
#define HACK_PORTABLE [[gnu::always_inline]] inline
#endif
