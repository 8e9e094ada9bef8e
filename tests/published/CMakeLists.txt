add_test(NAME published_test COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/published_test.py)
set_tests_properties(published_test PROPERTIES
  ENVIRONMENT STEREOBP_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} SKIP_RETURN_CODE 77 TIMEOUT 600)
