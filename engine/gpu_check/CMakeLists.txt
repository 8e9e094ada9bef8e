# The option parser does not depend on the CUDA runtime, so the emulated program links the same library.
# CLI11 is header-only, and optimizing it would take most of this directory's compile time.
stereobp_add_library(gpu_check_options SOURCES options.cc PUBLIC stereobp_core)
target_compile_options(stereobp_gpu_check_options PRIVATE -O0)

stereobp_collect_sources(sources EXCLUDE options.cc)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
# The tests compile the same sources against the CUDA emulator.
set_property(GLOBAL PROPERTY STEREOBP_GPU_CHECK_SOURCES ${sources})

if(STEREOBP_HAVE_CUDA)
  add_executable(stereobp-gpu-check ${sources})
  target_link_libraries(stereobp-gpu-check PRIVATE stereobp_gpu_check_options stereobp_engine stereobp_cuda_backend
                                                   CUDA::cudart_static)
  # The program is copied to GPU hosts that have no other part of the project.
  target_link_options(stereobp-gpu-check PRIVATE -static-libstdc++ -static-libgcc)
endif()
