stereobp_add_library(plan UNITY PUBLIC stereobp_core)
