stereobp_add_test(pipeline_test EXCLUDE public_api_test.cc OPENCV core
                  LIBRARIES stereobp_pipeline stereobp_io stereobp_eval)
# A separate translation unit, so that it sees only the public headers.
stereobp_add_test(pipeline_public_api_test SOURCES public_api_test.cc LIBRARIES stereobp::pipeline)
