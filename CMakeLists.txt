cmake_minimum_required(VERSION 3.25)
project(hack VERSION 0.1.0 LANGUAGES CXX)

include(cmake/Targets.cmake)

find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)

add_subdirectory(core)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client)
if(HACK_BUILD_TESTS)
  add_subdirectory(tests)
endif()
