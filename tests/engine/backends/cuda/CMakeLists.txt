# The CUDA back end, compiled for the host against the emulator. The linker reads object files before libraries, so in a
# program that links this target, these objects replace the library stereobp_cuda_backend.
get_property(sources GLOBAL PROPERTY STEREOBP_CUDA_SOURCES)
add_library(stereobp_cuda_emulated OBJECT ${sources})
target_link_libraries(stereobp_cuda_emulated PUBLIC stereobp_engine stereobp_networks stereobp_preprocess)
stereobp_emulate_cuda(stereobp_cuda_emulated)
# libstdc++ also precedes the libraries. Otherwise the linker could resolve a std::string member from an object of
# stereobp_cuda_backend, whose other symbols would then be duplicates.
target_link_options(stereobp_cuda_emulated INTERFACE LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)

stereobp_add_test(cuda_emulated_test OPTIMIZATION -O1 LIBRARIES stereobp_cuda_emulated stereobp_backend_comparison)

if(STEREOBP_HAVE_CUDA)
  stereobp_add_test(cuda_device_test EXCLUDE cuda_backend_emulated_test.cc memory_traffic_test.cc
                    LIBRARIES stereobp_engine stereobp_cuda_backend stereobp_backend_comparison CUDA::cudart_static)
  set_tests_properties(cuda_device_test PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU to test")
endif()
