# tests/DIRECTORY tests the source directory DIRECTORY. The exceptions are benchmarks/, published/ and support/.
find_package(GTest REQUIRED)

# This comes first, because it defines stereobp_emulate_cuda.
add_subdirectory(support/cuda_emulation)

# Every other directory with a CMakeLists.txt is added from here, except the project that install_test builds.
file(GLOB_RECURSE directories CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM directories REPLACE "/CMakeLists.txt$" "")
list(FILTER directories EXCLUDE REGEX "^(support/cuda_emulation|cmake/consumer)")
if(NOT STEREOBP_SERVICE)
  list(FILTER directories INCLUDE REGEX "^(benchmarks|engine|support)")
  list(FILTER directories EXCLUDE REGEX "^engine/(io|camera|diagnostics|pipeline)")
endif()
foreach(directory IN LISTS directories)
  add_subdirectory(${directory})
endforeach()
