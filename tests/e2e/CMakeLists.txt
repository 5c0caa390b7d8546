find_program(GRPCURL grpcurl REQUIRED)
hack_test(e2e LABEL e2e
  SOURCES api_test.cc daemon_test.cc jobs_test.cc photos_test.cc process.cc rank_test.cc report_test.cc
          score_test.cc select_test.cc service.cc sources_test.cc transfer_test.cc
  LIBRARIES hack_api hack_features hack_transfer nlohmann_json::nlohmann_json opencv_imgcodecs opencv_imgproc)
target_compile_definitions(e2e_test PRIVATE
  HACKD="$<TARGET_FILE:hackd>" HACKCTL="$<TARGET_FILE:hackctl>" GRPCURL="${GRPCURL}"
  TEST_DATA="${HACK_ROOT}/tests/data")
add_dependencies(e2e_test hackd hackctl)
