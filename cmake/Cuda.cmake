# Enables CUDA if a toolkit is found, and sets STEREOBP_HAVE_CUDA accordingly.
set(STEREOBP_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO for when nvcc is found")
set(STEREOBP_HAVE_CUDA OFF)
if(NOT STEREOBP_CUDA)
  return()
endif()

find_program(STEREOBP_NVCC nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(DEFINED ENV{CUDACXX} AND NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER $ENV{CUDACXX})
elseif(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${STEREOBP_NVCC})
endif()
execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --version OUTPUT_VARIABLE nvcc_banner ERROR_QUIET)
string(REGEX MATCH "release ([0-9.]+)" nvcc_release "${nvcc_banner}")
set(nvcc_version "${CMAKE_MATCH_1}")
# C++20 needs CUDA 12.
if(NOT nvcc_release OR nvcc_version VERSION_LESS 12)
  if(NOT STEREOBP_CUDA STREQUAL AUTO)
    message(FATAL_ERROR "STEREOBP_CUDA is ${STEREOBP_CUDA}, but no nvcc of CUDA 12 or later was found. Set CUDACXX.")
  endif()
  message(STATUS "No nvcc of CUDA 12 or later: building without the CUDA back end")
  unset(CMAKE_CUDA_COMPILER)
  return()
endif()

# Machine code runs on later minor versions of its architecture, except on Jetson (sm_87). A GPU without machine code
# compiles the PTX of sm_90 when it first loads it. Blackwell (sm_100, sm_120) requires nvcc 12.8.
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 87-real 89-real 90)
  if(nvcc_version VERSION_GREATER_EQUAL 12.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
  endif()
endif()
# nvcc rejects GCC 16.
if(NOT DEFINED ENV{CUDAHOSTCXX})
  find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-12 g++-13 g++-14 g++-15 REQUIRED)
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(STEREOBP_HAVE_CUDA ON)

# Programs link the C++ library of their own compiler, not that of nvcc's host compiler.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")

# The newest standard that nvcc 13.0 supports. It also limits the headers that kernels include.
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)

# Without fused multiply-adds, results equal those of the CPU.
# A register spill, or any other use of local memory, is a warning.
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -DNDEBUG")
set(nvcc_flags --expt-relaxed-constexpr --fmad=false -Xcompiler=-Wall,-Wextra -Xptxas=-warn-spills,-warn-lmem-usage)
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
