stereobp_add_test(gpu_check_options_test LIBRARIES stereobp_gpu_check_options)

# The whole program, run on the CUDA emulator.
get_property(sources GLOBAL PROPERTY STEREOBP_GPU_CHECK_SOURCES)
add_executable(gpu_check_emulated ${sources})
target_link_libraries(gpu_check_emulated PRIVATE stereobp_cuda_emulated stereobp_gpu_check_options)
target_compile_options(gpu_check_emulated PRIVATE -O0)
set_target_properties(gpu_check_emulated PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin UNITY_BUILD ON)
add_test(NAME gpu_check_emulated COMMAND gpu_check_emulated --repeats 1 45x19x24)

if(STEREOBP_HAVE_CUDA)
  add_test(NAME gpu_check_is_self_contained
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/self_contained_test.sh $<TARGET_FILE:stereobp-gpu-check>)
endif()
