# The tests' programs look for hackctl's modules in ../lib, as it does.
file(CREATE_LINK ../lib "${CMAKE_CURRENT_BINARY_DIR}/lib" SYMBOLIC)

add_subdirectory(core)
if(NOT TARGET torch_cuda)
  add_subdirectory(pretend)
endif()
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(disk)
add_subdirectory(e2e)
add_subdirectory(fuzz)
add_subdirectory(bench)
add_subdirectory(paper)
