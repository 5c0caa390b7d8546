set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")

# Makes the generated headers without compiling anything, which is all that clang-tidy needs.
add_custom_target(hack_generated)

# One file's share of a unit of messages. protoc gives the same three names to statics in every file.
set(messages_part [[
#include "@stem@.pb.h"
#define file_default_instances file_default_instances_@suffix@
#define schemas schemas_@suffix@
#define _static_init2_ static_init_@suffix@
#include "@stem@.pb.cc"
#undef file_default_instances
#undef schemas
#undef _static_init2_
]])

# hack_protos(NAME FILE...): the target hack_NAME, with a unit for the messages and a unit for the services' stubs.
function(hack_protos name)
  set(outputs "")
  set(services "")
  set(messages_unit "")
  set(stubs_unit "")
  foreach(file IN LISTS ARGN)
    string(REGEX REPLACE "\\.proto$" "" stem "${file}")
    list(APPEND outputs "${generated}/${stem}.pb.cc" "${generated}/${stem}.pb.h")
    string(MAKE_C_IDENTIFIER "${stem}" suffix)
    string(CONFIGURE "${messages_part}" part @ONLY)
    string(APPEND messages_unit "${part}")

    file(STRINGS "${file}" service REGEX "^service ")
    if(service)
      list(APPEND services "${file}")
      list(APPEND outputs "${generated}/${stem}.grpc.pb.cc" "${generated}/${stem}.grpc.pb.h")
      string(APPEND stubs_unit "#include \"${stem}.grpc.pb.cc\"\n")
    endif()
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})

  # Nothing uses the stubs for completion queues, which are slow to compile.
  add_custom_command(OUTPUT ${outputs}
    COMMAND protobuf::protoc --proto_path=. "--cpp_out=${generated}" ${ARGN}
    COMMAND protobuf::protoc --proto_path=. "--grpc_out=allow_cq_api=false:${generated}"
            "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" ${services}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    DEPENDS ${ARGN}
    COMMENT "Generating the sources of hack_${name}")
  add_custom_target(hack_${name}_sources DEPENDS ${outputs})
  add_dependencies(hack_generated hack_${name}_sources)

  set(messages "${generated}/${name}_messages.cc")
  set(stubs "${generated}/${name}_stubs.cc")
  file(CONFIGURE OUTPUT "${messages}" CONTENT "${messages_unit}")
  file(CONFIGURE OUTPUT "${stubs}" CONTENT "${stubs_unit}")
  # A stub only passes its call on to the library.
  set_source_files_properties("${stubs}" PROPERTIES COMPILE_OPTIONS -O1)
  add_library(hack_${name} STATIC "${messages}" "${stubs}")
  set_target_properties(hack_${name} PROPERTIES UNITY_BUILD OFF)
  add_dependencies(hack_${name} hack_${name}_sources)
  target_include_directories(hack_${name} SYSTEM PUBLIC "${generated}")
  target_link_libraries(hack_${name} PUBLIC gRPC::grpc++ protobuf::libprotobuf)
endfunction()

hack_protos(api
  grpc/health/v1/health.proto
  hack/v1/daemon_service.proto
  hack/v1/dataset_service.proto
  hack/v1/images.proto
  hack/v1/job_service.proto
  hack/v1/model_service.proto
  hack/v1/review_service.proto
  hack/v1/scoring_service.proto
  hack/v1/training_options.proto)
hack_protos(worker_api hack/worker/v1/worker_service.proto)

hack_library(wire
  SOURCES wire/address.cc wire/data_folder.cc wire/digest.cc wire/resource_name.cc wire/text.cc
  PRIVATE OpenSSL::Crypto fmt::fmt utf8_range::utf8_validity)
target_compile_definitions(hack_wire PUBLIC HACK_VERSION="${PROJECT_VERSION}")

# What the names in a tree of files mean. hackctl applies it, and the daemon does so for other clients.
find_package(ICU REQUIRED COMPONENTS uc GLOBAL)
hack_library(layout
  SOURCES layout/census.cc layout/class_names.cc layout/layout.cc layout/splits.cc layout/words.cc
  PRIVATE absl::strings fmt::fmt ICU::uc)
