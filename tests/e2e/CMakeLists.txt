find_program(GRPCURL grpcurl REQUIRED)
# These paths differ from one build to another. Kept apart, they leave the tests alike to ccache.
hack_library(programs SOURCES programs.cc)
target_compile_definitions(hack_programs PRIVATE
  HACKD="$<TARGET_FILE:hackd>" HACKCTL="$<TARGET_FILE:hackctl>" GRPCURL="${GRPCURL}")

hack_test(e2e LABEL e2e
  SOURCES api_test.cc daemon_test.cc jobs_test.cc photos_test.cc process.cc rank_test.cc report_test.cc
          score_test.cc select_test.cc service.cc sources_test.cc transfer_test.cc
  LIBRARIES hack_api hack_features hack_programs hack_transfer nlohmann_json::nlohmann_json
            opencv_imgcodecs opencv_imgproc)
target_compile_definitions(e2e_test PRIVATE TEST_DATA="${HACK_ROOT}/tests/data")
add_dependencies(e2e_test hackd hackctl)
