stereobp_set_simd_targets(AVX2)
stereobp_add_library(preprocess SIMD UNITY PUBLIC stereobp_plan)
