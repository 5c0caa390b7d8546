find_package(CURL REQUIRED)
add_executable(hack_probe probe/http_load.cc probe/kernels.cc probe/load.cc probe/main.cc probe/peak.cc)
target_link_libraries(hack_probe PRIVATE hack_api hack_geometry hack_matching CURL::libcurl)
set_target_properties(hack_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin")
