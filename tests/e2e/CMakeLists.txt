find_program(GRPCURL grpcurl REQUIRED)
# These paths differ from one build to another. Kept apart, they leave the tests alike to ccache.
hack_library(programs SOURCES programs.cc)
target_compile_definitions(hack_programs PRIVATE
  HACKD="$<TARGET_FILE:hackd>" HACKCTL="$<TARGET_FILE:hackctl>" GRPCURL="${GRPCURL}")

# The daemon's library for model files would bring LibTorch, which each case would then wait to load.
hack_library(records SOURCES "${HACK_ROOT}/server/transfer/records.cc"
  PUBLIC hack_wire nlohmann_json::nlohmann_json
  PRIVATE fmt::fmt)
set_target_properties(hack_records PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(hack_records PRIVATE -O0)

hack_test(e2e LABEL e2e EACH_CASE
  SOURCES api_test.cc daemon_test.cc jobs_test.cc photos_test.cc process.cc rank_test.cc report_test.cc
          score_test.cc select_test.cc service.cc sources_test.cc transfer_test.cc
  LIBRARIES hack_api hack_features hack_programs hack_records opencv_imgcodecs opencv_imgproc)
target_compile_definitions(e2e_test PRIVATE TEST_DATA="${HACK_ROOT}/tests/data")
add_dependencies(e2e_test hackd hackctl)
