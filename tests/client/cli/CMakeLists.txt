# The tests of stereobp_eval, which link neither gRPC nor protobuf.
stereobp_add_test(cli_files_test DIRECTORIES chessboard eval files OPTIMIZATION -O1
                  LIBRARIES stereobp_eval stereobp_calibration_files stereobp_synthetic)

stereobp_add_test(cli_test DIRECTORIES . commands flags input output parameters tune video
                  LIBRARIES stereobp_cli stereobp_test_server)
add_library(fake_camera MODULE ${PROJECT_SOURCE_DIR}/tests/support/fake_camera.cc)
target_compile_definitions(cli_test PRIVATE STEREOBP_FAKE_CAMERA_PATH="$<TARGET_FILE:fake_camera>")
add_dependencies(cli_test fake_camera stereobp)
