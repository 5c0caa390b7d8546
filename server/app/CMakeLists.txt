hack_library(app SOURCES files.cc)

file(GLOB files CONFIGURE_DEPENDS page/*.html page/*.css page/*.js)
set(list "${CMAKE_CURRENT_BINARY_DIR}/page_files.inc")
add_custom_command(OUTPUT "${list}"
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}" "-DOUTPUT=${list}" -P "${HACK_ROOT}/cmake/EmbedFiles.cmake"
  DEPENDS ${files} "${HACK_ROOT}/cmake/EmbedFiles.cmake"
  COMMENT "Embedding the review app"
  VERBATIM)
add_custom_target(hack_app_files DEPENDS "${list}")
add_dependencies(hack_generated hack_app_files)
add_dependencies(hack_app hack_app_files)
target_include_directories(hack_app PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
