add_executable(cpp_client_driver cpp_client_driver.cc)
target_link_libraries(cpp_client_driver PRIVATE stereobp_remote_client PkgConfig::GRPC)
target_compile_options(cpp_client_driver PRIVATE -O0)
set_target_properties(cpp_client_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)

stereobp_add_python_tests()
