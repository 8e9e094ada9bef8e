stereobp_add_library(temporal SIMD UNITY PUBLIC stereobp_plan)
