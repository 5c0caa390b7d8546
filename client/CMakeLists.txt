find_package(indicators CONFIG REQUIRED)
find_package(LibArchive REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)
find_package(pugixml CONFIG REQUIRED GLOBAL)
find_package(yaml-cpp CONFIG REQUIRED GLOBAL)

# hack_module(NAME HEADER LIBRARY...): lib/hack/libhack_NAME.so, which hackctl opens when it first needs those libraries.
# They are found as files, since their CMake packages ask for all that they were built with.
function(hack_module name header)
  add_library(hack_${name} MODULE plugins/${name}_module.cc)
  find_path(${name}_INCLUDE ${header} REQUIRED)
  target_include_directories(hack_${name} SYSTEM PRIVATE "${${name}_INCLUDE}")
  foreach(library IN LISTS ARGN)
    find_library(${library}_LIBRARY ${library} REQUIRED)
    target_link_libraries(hack_${name} PRIVATE "${${library}_LIBRARY}")
  endforeach()
  target_link_libraries(hack_${name} PRIVATE hack_settings)
  set_target_properties(hack_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib/hack" UNITY_BUILD OFF)
endfunction()
hack_module(parquet parquet/file_reader.h parquet arrow)
hack_module(s3 aws/s3/S3Client.h aws-cpp-sdk-s3 aws-cpp-sdk-core aws-crt-cpp)
hack_optimise_lightly(hack_s3)
find_library(zip_LIBRARY zip REQUIRED)

hack_library(output
  SOURCES output/browser.cc output/console.cc output/documents.cc output/link_tree.cc output/part_path.cc
          output/parting_words.cc output/printer.cc output/progress.cc output/rows.cc output/whole_file.cc
  PUBLIC hack_api nlohmann_json::nlohmann_json
  PRIVATE hack_wire absl::strings fmt::fmt indicators::indicators)
hack_embed(hack_output output/redirect.html)
hack_library(connection
  SOURCES connection/channel.cc connection/connection.cc connection/local_daemon.cc
  PUBLIC hack_api
  PRIVATE hack_output hack_wire fmt::fmt)
hack_library(volumes
  SOURCES plugins/plugins.cc volumes/archive.cc volumes/archive_reader.cc volumes/folder.cc volumes/image_file.cc
          volumes/prefix.cc volumes/source_file.cc volumes/zip_names.cc
  PUBLIC hack_api hack_layout hack_wire
  PRIVATE absl::strings fmt::fmt LibArchive::LibArchive "${zip_LIBRARY}" ${CMAKE_DL_LIBS})
add_dependencies(hack_volumes hack_parquet hack_s3)
hack_library(annotations
  SOURCES annotations/annotations.cc annotations/coco.cc annotations/coco_file.cc annotations/label_table.cc
          annotations/sidecars.cc annotations/voc.cc annotations/yolo.cc
          tables/csv_reader.cc tables/decisions_file.cc tables/labelled_rows.cc tables/parquet_file.cc tables/table.cc
  PUBLIC hack_volumes
  PRIVATE absl::strings fmt::fmt nlohmann_json::nlohmann_json pugixml::pugixml yaml-cpp::yaml-cpp)
hack_library(sources
  SOURCES sources/array_source.cc sources/cifar_source.cc sources/courier.cc sources/file_finder.cc
          sources/idx_source.cc sources/manifest_source.cc sources/npy_file.cc sources/npz_source.cc
          sources/parquet_source.cc sources/path_stream.cc sources/shards.cc sources/source.cc sources/tree_source.cc
          sources/webdataset_source.cc
  PUBLIC hack_annotations
  PRIVATE hack_output absl::strings fmt::fmt ZLIB::ZLIB)
hack_library(commands
  SOURCES commands/backup.cc commands/datasets.cc commands/jobs.cc commands/model_files.cc commands/models.cc
          commands/new_images.cc commands/open_source.cc commands/ranked_source.cc
          commands/rank.cc commands/read.cc commands/report.cc commands/score.cc commands/select.cc
          commands/similar.cc commands/status.cc commands/upload.cc commands/login_name.cc
  PUBLIC hack_connection hack_output
  PRIVATE hack_sources hack_wire absl::strings fmt::fmt)
hack_library(review_commands
  SOURCES commands/aliases.cc commands/apply.cc commands/decisions.cc commands/diff.cc commands/ui.cc
  PUBLIC hack_commands
  PRIVATE hack_sources hack_wire absl::strings fmt::fmt)

add_executable(hackctl
  arguments/command_list.cc arguments/daemon_commands.cc arguments/model_commands.cc arguments/result_commands.cc
  arguments/review_commands.cc arguments/shared_flags.cc arguments/training_commands.cc command_line.cc main.cc)
target_link_libraries(hackctl PRIVATE hack_review_commands hack_wire absl::log_globals absl::log_initialize absl::strings
  CLI11::CLI11 OpenSSL::Crypto)
include(../cmake/Backbones.cmake)
hack_list_backbones(hackctl)
hack_optimise_lightly(hack_review_commands hackctl)
