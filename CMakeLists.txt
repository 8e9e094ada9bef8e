cmake_minimum_required(VERSION 3.24)
project(stereobp VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Stereo depth by belief propagation, as a gRPC service")

option(STEREOBP_SERVICE "Build the server, the client and the command; off leaves the engine alone" ON)
option(STEREOBP_TESTS "Build the tests and benchmarks" ON)

include(cmake/Compiler.cmake)
include(cmake/Cuda.cmake)

add_subdirectory(engine)
if(STEREOBP_SERVICE)
  add_subdirectory(proto)
  add_subdirectory(wire)
  add_subdirectory(server)
endif()
if(STEREOBP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
