find_package(Boost REQUIRED COMPONENTS context)

# Replaces the CUDA runtime library. A target with *.cu sources also needs stereobp_emulate_cuda.
add_library(cuda_emulation STATIC executor.cc memory.cc runtime.cc)
target_include_directories(cuda_emulation BEFORE PUBLIC include)
target_link_libraries(cuda_emulation PRIVATE Boost::context Threads::Threads)
set_target_properties(cuda_emulation PROPERTIES UNITY_BUILD ON)
# The sanitizers cover what CheckAccess cannot: indices into arrays in registers or shared memory, and raw vector accesses.
set(sanitizer_options -fsanitize=alignment,bounds,shift-exponent,integer-divide-by-zero -fno-sanitize-recover=all)
target_compile_options(cuda_emulation INTERFACE ${sanitizer_options} -fno-strict-aliasing -ffp-contract=off -Wno-unknown-pragmas)
target_link_options(cuda_emulation INTERFACE ${sanitizer_options})

# Compiles all sources of `target`, including *.cu files, as one host translation unit. Call it in the directory that
# defines the target.
function(stereobp_emulate_cuda target)
  get_target_property(sources ${target} SOURCES)
  set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${target} PUBLIC cuda_emulation)
endfunction()

stereobp_add_test(cuda_emulation_test OPTIMIZATION -O1 SOURCES executor_test.cc runtime_test.cc LIBRARIES cuda_emulation)
