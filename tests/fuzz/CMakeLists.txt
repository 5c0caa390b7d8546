set(libraries hack_output hack_screening hack_sources hack_transfer absl::strings fmt::fmt opencv_imgcodecs)
hack_test(property LABEL server SOURCES model_file.cc parsers.cc property_test.cc LIBRARIES ${libraries})

# It has its own instrumented copy of each parser, and takes the rest from the ordinary libraries.
set(parsers
  client/sources/array_source.cc client/sources/cifar_source.cc client/sources/csv_reader.cc
  client/sources/idx_source.cc client/sources/npy_file.cc core/encoders/safetensors.cc core/imaging/header.cc
  core/imaging/tiff_tags.cc server/transfer/import.cc server/transfer/records.cc)
list(TRANSFORM parsers PREPEND "${HACK_ROOT}/")
set(HACK_LIBFUZZER "" CACHE FILEPATH "Clang's libclang_rt.fuzzer_no_main, for hack_fuzz")
add_executable(hack_fuzz EXCLUDE_FROM_ALL fuzzer.cc model_file.cc parsers.cc ${parsers})
set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS
  "-fsanitize=address,undefined;-fno-sanitize-recover=undefined;-fsanitize-coverage=trace-pc,trace-cmp")
target_compile_options(hack_fuzz PRIVATE -O1 -g1)
target_link_options(hack_fuzz PRIVATE -fsanitize=address,undefined LINKER:--wrap=__sanitizer_cov_trace_pc)
target_link_libraries(hack_fuzz PRIVATE ${libraries} ${HACK_LIBFUZZER})
# Editors and clang-tidy should see each parser once, with its ordinary flags.
set_target_properties(hack_fuzz PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin" EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
