stereobp_add_test(calibration_files_test LIBRARIES stereobp_calibration_files stereobp_io)

if(STEREOBP_SANITIZE MATCHES fuzzer)
  add_executable(files_fuzzer files_fuzzer.cc)
  target_link_libraries(files_fuzzer PRIVATE stereobp_calibration_files stereobp_io)
  target_link_options(files_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
