stereobp_add_library(cpu_backend UNITY DIRECTORIES . volume PUBLIC stereobp_plan
                     PRIVATE stereobp_inference stereobp_networks stereobp_preprocess)
target_include_directories(stereobp_cpu_backend SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
# UBSan checks on every inlined vector operation would take minutes to compile.
set_source_files_properties(kernels.cc volume/kernels.cc PROPERTIES
                            COMPILE_OPTIONS "${STEREOBP_SIMD_OPTIONS};-fno-sanitize=undefined")
stereobp_set_simd_targets(AVX512_VBMI kernels.cc)
stereobp_set_simd_targets(AVX512 volume/kernels.cc)
