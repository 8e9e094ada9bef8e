stereobp_add_test(io_test LIBRARIES stereobp_io PkgConfig::CODECS)
