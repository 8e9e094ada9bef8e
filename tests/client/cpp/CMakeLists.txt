# These tests link only stereobp::remote_client, which also verifies that it does not depend on the engine.
set(remote_only_tests remote/connection_test.cc remote/pacer_test.cc)
stereobp_add_test(remote_client_test SOURCES ${remote_only_tests} LIBRARIES stereobp_remote_client)

stereobp_add_test(client_library_test DIRECTORIES . SOURCES remote/remote_client_test.cc remote/remote_stream_test.cc
                  LIBRARIES stereobp_client stereobp_calibration_files stereobp_convert stereobp_grpc stereobp_io
                            stereobp_test_server)
