# An application outside the project, built against an installed copy.
cmake_minimum_required(VERSION 4.4)
project(consumer CXX)

# Imported targets are scoped to their directory, so this one starts without any.
add_subdirectory(remote)

find_package(stereobp 0.1 REQUIRED COMPONENTS engine)
if(TARGET protobuf::libprotobuf)
  message(FATAL_ERROR "The engine must not need protobuf")
endif()
add_executable(with_engine with_engine.cc)
target_link_libraries(with_engine PRIVATE stereobp::engine)

find_package(stereobp REQUIRED COMPONENTS pipeline)
if(TARGET protobuf::libprotobuf)
  message(FATAL_ERROR "The pipeline must not need protobuf")
endif()
add_executable(with_pipeline with_pipeline.cc)
target_link_libraries(with_pipeline PRIVATE stereobp::pipeline)

find_package(stereobp REQUIRED)
add_executable(with_client with_client.cc)
target_link_libraries(with_client PRIVATE stereobp::client)
