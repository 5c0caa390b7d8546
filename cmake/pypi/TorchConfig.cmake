# Stands in for the CMake package in PyPI's torch, which ties `torch` to CUDA. Here `torch` is the part for the CPU,
# and `torch::cuda` adds the rest. HACK_TORCH is the folder that has the wheel's include/ and lib/.
add_library(torch INTERFACE IMPORTED GLOBAL)
target_include_directories(torch INTERFACE "${HACK_TORCH}/include" "${HACK_TORCH}/include/torch/csrc/api/include")
target_link_libraries(torch INTERFACE "${HACK_TORCH}/lib/libtorch_cpu.so" "${HACK_TORCH}/lib/libc10.so")

add_library(torch::cuda INTERFACE IMPORTED GLOBAL)
target_link_libraries(torch::cuda INTERFACE "${HACK_TORCH}/lib/libtorch_cuda.so" "${HACK_TORCH}/lib/libc10_cuda.so" torch)
