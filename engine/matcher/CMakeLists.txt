stereobp_add_library(matcher UNITY PUBLIC stereobp_plan
                     PRIVATE stereobp_cpu_backend stereobp_cuda_backend stereobp_planes stereobp_synthetic
                             stereobp_temporal stereobp_tuning)
# As a separate object, it keeps the CUDA back end out of programs that use only the CPU.
set_source_files_properties(cuda_matcher.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
