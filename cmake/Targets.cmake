# Settings and target helpers shared by the whole project and by core/ built alone.
include_guard(GLOBAL)

get_filename_component(HACK_ROOT "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
option(HACK_BUILD_TESTS "Build the tests" ON)

# Most of a source's time goes on its headers, so each target's sources are compiled as one unit.
option(CMAKE_UNITY_BUILD "Compile each target as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Left to the packages, the flag appears only when CMake runs again, and everything is then rebuilt.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

add_library(hack_settings INTERFACE)
target_include_directories(hack_settings INTERFACE "${HACK_ROOT}")
target_compile_options(hack_settings INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wno-missing-field-initializers>)

# hack_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]): one folder's target, hack_NAME.
function(hack_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(hack_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(hack_${name} PUBLIC hack_settings ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  # Highway includes such a file again for each instruction set, so it must be a unit of its own.
  foreach(source IN LISTS ARG_SOURCES)
    file(STRINGS "${source}" dispatches REGEX "^#include <hwy/foreach_target.h>")
    if(dispatches)
      set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

# hack_optimise_lightly(TARGET...): for code that scoring, uploading and training spend no time in.
# It is not -O0, since the linker may choose these targets' copy of an inline function for the whole program.
function(hack_optimise_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  endforeach()
endfunction()

# hack_test(NAME LABEL label [EACH_CASE] SOURCES ... LIBRARIES ...): a GoogleTest program, NAME_test.
# The target LABEL_tests builds all the programs with that label. CTest starts the program once, since loading
# LibTorch takes longer than most cases. With EACH_CASE it starts it for each, and can run slow ones side by side.
function(hack_test name)
  cmake_parse_arguments(ARG "EACH_CASE" "LABEL" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE hack_settings ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  # Tests spend their time in the libraries, and compile twice as fast unoptimised.
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/bin")
  if(ARG_EACH_CASE)
    gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120
      PROPERTIES LABELS ${ARG_LABEL})
  else()
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES LABELS ${ARG_LABEL})
  endif()
  if(NOT TARGET ${ARG_LABEL}_tests)
    add_custom_target(${ARG_LABEL}_tests)
  endif()
  add_dependencies(${ARG_LABEL}_tests ${name}_test)
endfunction()

# hack_embed(TARGET FILE): lets TARGET's sources write `#include "FILE.inc"` for FILE as a string literal.
function(hack_embed target file)
  file(READ "${file}" text)
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/embedded/${file}.inc" CONTENT "R\"hack(@text@)hack\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()

# OpenCV resolves the links in the path of its headers. This undoes that, because ./run reaches the packages through
# a link so that the CPU and CUDA builds look alike to ccache.
function(hack_keep_opencv_behind_links)
  get_target_property(resolved opencv_core INTERFACE_INCLUDE_DIRECTORIES)
  foreach(prefix IN LISTS CMAKE_PREFIX_PATH)
    if(EXISTS "${prefix}/include/opencv4")
      file(REAL_PATH "${prefix}/include/opencv4" real)
      if(real STREQUAL resolved)
        set_target_properties(opencv_core opencv_imgcodecs opencv_imgproc PROPERTIES
          INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include/opencv4")
      endif()
    endif()
  endforeach()
endfunction()

# Finds PACKAGE, unless the cache variable FOLDER names its source, for hosts with no packages.
macro(hack_find_or_build package folder)
  set(${folder} "" CACHE PATH "Source folder to build ${package} from, in place of an installed copy")
  if(${folder})
    block()
      set(CMAKE_UNITY_BUILD OFF)
      add_subdirectory("${${folder}}" "${CMAKE_BINARY_DIR}/${package}" EXCLUDE_FROM_ALL SYSTEM)
    endblock()
  else()
    find_package(${package} CONFIG REQUIRED GLOBAL)
  endif()
endmacro()

if(HACK_BUILD_TESTS)
  enable_testing()
  include(GoogleTest)
  hack_find_or_build(GTest HACK_GTEST_SOURCE)
endif()
