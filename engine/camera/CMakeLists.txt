stereobp_add_library(camera UNITY OPENCV calib3d imgproc core PUBLIC stereobp_core PRIVATE stereobp_io)
