set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")

# Makes the generated headers without compiling anything, which is all that clang-tidy needs.
add_custom_target(hack_generated)

# hack_protos(NAME FILE...): messages and stubs, as the target hack_NAME.
function(hack_protos name)
  set(sources "")
  foreach(file IN LISTS ARGN)
    string(REGEX REPLACE "\\.proto$" "" stem "${generated}/${file}")
    list(APPEND sources "${stem}.pb.cc" "${stem}.grpc.pb.cc")
    list(APPEND headers "${stem}.pb.h" "${stem}.grpc.pb.h")
  endforeach()
  add_custom_command(OUTPUT ${sources} ${headers}
    COMMAND protobuf::protoc --proto_path=. "--cpp_out=${generated}" "--grpc_out=${generated}"
            "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" ${ARGN}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    DEPENDS ${ARGN})
  add_custom_target(hack_${name}_sources DEPENDS ${sources})
  add_dependencies(hack_generated hack_${name}_sources)
  add_library(hack_${name} STATIC ${sources})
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
  hack/v1/scoring_service.proto
  hack/v1/training_options.proto)
hack_protos(worker_api hack/worker/v1/worker_service.proto)

hack_library(wire
  SOURCES wire/address.cc wire/data_folder.cc wire/digest.cc wire/resource_name.cc wire/text.cc
  PRIVATE OpenSSL::Crypto fmt::fmt utf8_range::utf8_validity)
target_compile_definitions(hack_wire PUBLIC HACK_VERSION="${PROJECT_VERSION}")
