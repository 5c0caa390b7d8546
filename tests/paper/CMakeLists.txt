add_executable(hack_lab EXCLUDE_FROM_ALL
  lab/classify.cc lab/congeal.cc lab/embed.cc lab/fit.cc lab/main.cc lab/pack.cc lab/space.cc lab/step.cc
  lab/variation.cc)
target_link_libraries(hack_lab PRIVATE
  hack_backbones hack_gpu hack_inputs hack_layers hack_matching hack_scoring hack_training hack_weights
  hack_wire torch)
# Its time goes in the libraries.
target_compile_options(hack_lab PRIVATE -O0)
set_target_properties(hack_lab PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin")
