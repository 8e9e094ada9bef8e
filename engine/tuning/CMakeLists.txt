stereobp_add_library(tuning UNITY PUBLIC stereobp_plan)
