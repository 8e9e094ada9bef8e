stereobp_add_test(camera_test OPENCV calib3d imgproc core LIBRARIES stereobp_pipeline stereobp_io PkgConfig::CODECS)
