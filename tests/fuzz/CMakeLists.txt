set(libraries hack_output hack_screening hack_sources hack_transfer absl::strings fmt::fmt opencv_imgcodecs)
hack_test(property LABEL server SOURCES model_file.cc parsers.cc property_test.cc trees.cc LIBRARIES ${libraries})
set(data TEST_DATA="${HACK_ROOT}/tests/data")
target_compile_definitions(property_test PRIVATE ${data})

# It has its own instrumented copy of each parser, and takes the rest from the ordinary libraries.
set(parsers core/encoders/safetensors.cc core/imaging/crop.cc core/imaging/render.cc core/imaging/sensor.cc
  server/transfer/import.cc server/transfer/records.cc)
list(TRANSFORM parsers PREPEND "${HACK_ROOT}/")
set(parsers_needs "")
foreach(target hack_annotations hack_codecs hack_layout hack_sources hack_volumes)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  get_target_property(needs ${target} LINK_LIBRARIES)
  list(TRANSFORM sources PREPEND "${folder}/")
  list(APPEND parsers ${sources})
  list(APPEND parsers_needs ${needs})
endforeach()
set(HACK_LIBFUZZER "" CACHE FILEPATH "Clang's libclang_rt.fuzzer_no_main, for hack_fuzz")
add_executable(hack_fuzz EXCLUDE_FROM_ALL fuzzer.cc model_file.cc parsers.cc trees.cc ${parsers})
target_compile_definitions(hack_fuzz PRIVATE ${data})
target_include_directories(hack_fuzz SYSTEM PRIVATE "${OPENJPEG_INCLUDE}")
set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS
  "-fsanitize=address,undefined;-fno-sanitize-recover=undefined;-fsanitize-coverage=trace-pc,trace-cmp")
target_compile_options(hack_fuzz PRIVATE -O1 -g1)
# A library is one unit, so it brings its own copy of the parsers along. The linker keeps the first.
target_link_options(hack_fuzz PRIVATE
  -fsanitize=address,undefined LINKER:--wrap=__sanitizer_cov_trace_pc LINKER:--allow-multiple-definition)
target_link_libraries(hack_fuzz PRIVATE ${libraries} ${parsers_needs} ${HACK_LIBFUZZER})
# Editors and clang-tidy should see each parser once, with its ordinary flags.
set_target_properties(hack_fuzz PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin" EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
