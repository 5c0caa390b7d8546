add_executable(hack_probe probe/kernels.cc probe/load.cc probe/main.cc)
target_link_libraries(hack_probe PRIVATE hack_api hack_geometry hack_matching)
set_target_properties(hack_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin")
