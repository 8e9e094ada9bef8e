find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(out ${CMAKE_CURRENT_BINARY_DIR})
set(protos stereobp/v1/calibration.proto stereobp/v1/params.proto stereobp/v1/stereo.proto)
set(messages ${protos})
list(TRANSFORM messages REPLACE "(.*)\\.proto" "${out}/\\1.pb.cc")
set(service ${out}/stereobp/v1/stereo.grpc.pb.cc)
# The headers must be declared as outputs too, or their users are not rebuilt in the same build.
set(headers ${messages} ${service})
list(TRANSFORM headers REPLACE "\\.cc$" ".h")
add_custom_command(
  OUTPUT ${messages} ${service} ${headers}
  COMMAND protobuf::protoc -I. --cpp_out=${out} --grpc_out=${out} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${protos}
  DEPENDS ${protos}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

# Only the messages, for code that must not depend on gRPC.
add_library(stereobp_messages STATIC ${messages})
target_include_directories(stereobp_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
target_link_libraries(stereobp_messages PUBLIC protobuf::libprotobuf)

add_library(stereobp_grpc STATIC ${service})
target_link_libraries(stereobp_grpc PUBLIC stereobp_messages PkgConfig::GRPC)

add_subdirectory(transport)
add_subdirectory(convert)
