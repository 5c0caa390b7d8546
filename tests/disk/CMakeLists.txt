add_library(unreliable_disk MODULE unreliable_disk.cc)
target_link_libraries(unreliable_disk PRIVATE hack_settings ${CMAKE_DL_LIBS})
# It is loaded ahead of any sanitizer's library.
target_compile_options(unreliable_disk PRIVATE -fno-sanitize=all)
target_link_options(unreliable_disk PRIVATE -fno-sanitize=all)
set_target_properties(unreliable_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin")
