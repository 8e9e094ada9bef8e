find_path(GRPC_PROTO_DIR grpc/health/v1/health.proto PATH_SUFFIXES share/grpc-proto REQUIRED)

# The generated code of gRPC's standard health and reflection services.
set(protos grpc/health/v1/health.proto grpc/reflection/v1/reflection.proto grpc/reflection/v1alpha/reflection.proto)
list(TRANSFORM protos REPLACE "proto$" "pb.cc" OUTPUT_VARIABLE messages)
list(TRANSFORM protos REPLACE "proto$" "grpc.pb.cc" OUTPUT_VARIABLE services)
set(headers ${messages} ${services})
list(TRANSFORM headers REPLACE "\\.cc$" ".h")
add_custom_command(
  OUTPUT ${messages} ${services} ${headers}
  COMMAND protobuf::protoc -I${GRPC_PROTO_DIR} --cpp_out=. --grpc_out=. --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}
          ${protos})
stereobp_add_library(standard_services UNITY SOURCES ${messages} ${services}
                     PUBLIC PkgConfig::GRPC protobuf::libprotobuf)
target_include_directories(stereobp_standard_services SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
# The message files define file-local tables with identical names.
set_source_files_properties(${messages} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

stereobp_add_library(server_grpc UNITY PUBLIC stereobp_server_session
                     PRIVATE stereobp_grpc stereobp_standard_services stereobp_transport PkgConfig::ABSL_STRINGS)
