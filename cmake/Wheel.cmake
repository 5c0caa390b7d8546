# The wheel's daemon is two programs. hackd needs only the CPU's part of PyTorch. hackd_cuda is linked from the same
# objects and libraries, with core/gpu/cuda/ ahead of them, so that the linker never takes core/gpu/absent.cc.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared) # PyTorch's copy
set(CMAKE_CUDA_STANDARD 20)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

file(GLOB cuda_sources CONFIGURE_DEPENDS core/gpu/cuda/*.cc core/gpu/cuda/*.cu)
add_library(hack_cuda OBJECT ${cuda_sources})
get_target_property(gpu_libraries hack_gpu LINK_LIBRARIES)
target_link_libraries(hack_cuda PRIVATE ${gpu_libraries} CUDA::cudart torch::cuda)

add_executable(hackd_cuda $<TARGET_OBJECTS:hackd>)
get_target_property(daemon_libraries hackd LINK_LIBRARIES)
target_link_libraries(hackd_cuda PRIVATE hack_cuda ${daemon_libraries})
set_target_properties(hackd_cuda PROPERTIES LINKER_LANGUAGE CXX)
