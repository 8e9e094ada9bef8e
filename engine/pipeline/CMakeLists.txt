# ProcessFrame and the calibration file readers: what an application links as stereobp::pipeline.
stereobp_add_library(pipeline UNITY OPENCV core PUBLIC stereobp_calibration_files stereobp_camera stereobp_engine
                     PRIVATE stereobp_diagnostics stereobp_plan stereobp_planes)
add_library(stereobp::pipeline ALIAS stereobp_pipeline)
