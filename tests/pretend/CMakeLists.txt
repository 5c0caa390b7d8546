# A pretend CUDA device for the CPU build of LibTorch. Its objects come before hack_gpu, and so take its place.
add_library(hack_pretend OBJECT card.cc gpu.cc memory.cc operations.cc)
target_link_libraries(hack_pretend PUBLIC hack_settings PRIVATE nlohmann_json::nlohmann_json torch)
hack_optimise_lightly(hack_pretend)

# hack_on_pretend_gpu(PROGRAM): links PROGRAM's objects again with the device, as PROGRAM_pretend.
function(hack_on_pretend_gpu program)
  get_target_property(libraries ${program} LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "^::@")
  add_executable(${program}_pretend $<TARGET_OBJECTS:${program}>)
  target_link_libraries(${program}_pretend PRIVATE hack_pretend ${libraries})
  add_dependencies(${program}_pretend ${program})
  set_target_properties(${program}_pretend PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin")
endfunction()

hack_on_pretend_gpu(hackd)
hack_on_pretend_gpu(training_test)
add_dependencies(core_tests training_test_pretend)
add_test(NAME training_on_pretend_gpu COMMAND training_test_pretend --gtest_filter=*/cuda)
set_tests_properties(training_on_pretend_gpu PROPERTIES LABELS core)
