# stereobp::remote_client, declared in stereobp/remote_client.h. It links only gRPC and protobuf. Its one engine header,
# stereobp/errors.h, defines the exception types and needs no library.
stereobp_add_library(remote_client UNITY PUBLIC stereobp_messages PRIVATE stereobp_transport)
add_library(stereobp::remote_client ALIAS stereobp_remote_client)
target_include_directories(stereobp_remote_client PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/client/cpp/include>
                                                         $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>)
