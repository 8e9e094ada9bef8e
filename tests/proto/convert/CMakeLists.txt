stereobp_add_test(convert_test EXCLUDE calibrated_stream_test.cc LIBRARIES stereobp_convert stereobp_io)
stereobp_add_test(calibrated_stream_test SOURCES calibrated_stream_test.cc
                  LIBRARIES stereobp_client stereobp_convert stereobp_test_server)
