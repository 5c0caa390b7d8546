find_package(indicators CONFIG REQUIRED)
find_package(LibArchive REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)

hack_library(output
  SOURCES output/console.cc output/documents.cc output/link_tree.cc output/parting_words.cc output/printer.cc
          output/progress.cc output/rows.cc output/whole_file.cc
  PUBLIC hack_api nlohmann_json::nlohmann_json
  PRIVATE hack_wire absl::strings fmt::fmt indicators::indicators)
hack_library(connection
  SOURCES connection/channel.cc connection/connection.cc connection/local_daemon.cc
  PUBLIC hack_api
  PRIVATE hack_output hack_wire fmt::fmt)
hack_library(sources
  SOURCES sources/archive_source.cc sources/array_source.cc sources/cifar_source.cc sources/csv_reader.cc
          sources/file_tree.cc sources/folder_source.cc sources/idx_source.cc sources/image_file.cc sources/layout.cc
          sources/manifest_source.cc sources/npy_file.cc sources/path_stream.cc sources/source.cc
  PUBLIC hack_api
  PRIVATE hack_output hack_wire fmt::fmt LibArchive::LibArchive ZLIB::ZLIB)
hack_library(commands
  SOURCES commands/backup.cc commands/datasets.cc commands/jobs.cc commands/model_files.cc commands/models.cc
          commands/open_source.cc commands/rank.cc commands/report.cc commands/score.cc commands/select.cc
          commands/similar.cc commands/status.cc commands/upload.cc
  PUBLIC hack_connection hack_output
  PRIVATE hack_sources hack_wire absl::strings fmt::fmt)

add_executable(hackctl command_line.cc main.cc)
target_link_libraries(hackctl PRIVATE hack_commands hack_wire absl::log_globals absl::log_initialize absl::strings
  CLI11::CLI11 OpenSSL::Crypto)
include(../cmake/Backbones.cmake)
hack_list_backbones(hackctl)
hack_optimise_lightly(hackctl)
