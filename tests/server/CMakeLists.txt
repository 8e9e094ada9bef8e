# Starts the server executable from a test. The clients' tests use it too.
stereobp_add_library(test_server UNITY SOURCES ../support/certificates.cc ../support/server_process.cc)
target_compile_definitions(stereobp_test_server PRIVATE STEREOBP_SERVER_PATH="$<TARGET_FILE:stereobp-server>")
add_dependencies(stereobp_test_server stereobp-server)

stereobp_add_library(fake_matcher SOURCES scheduling/fake_matcher.cc PUBLIC stereobp_server_scheduling)
add_executable(fake_server fake_server.cc)
target_link_libraries(fake_server PRIVATE stereobp_fake_matcher stereobp_server)
set_target_properties(fake_server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)

# In-process tests without gRPC, which also run under ThreadSanitizer.
stereobp_add_test(server_core_test DIRECTORIES base scheduling session SOURCES request_fuzzer.cc
                  EXCLUDE scheduling/fake_matcher.cc scheduling/matcher_set_test.cc session/emulated_gpu_test.cc
                  LIBRARIES stereobp_fake_matcher stereobp_server_session)

# The emulated CUDA back end must precede the real one on the link line, to replace it.
stereobp_add_test(server_gpu_test SOURCES scheduling/matcher_set_test.cc session/emulated_gpu_test.cc
                  LIBRARIES stereobp_cuda_emulated stereobp_server_session)

# End-to-end tests, which connect to a server process.
stereobp_add_test(server_process_test DIRECTORIES . grpc EXCLUDE fake_server.cc request_fuzzer.cc
                  LIBRARIES stereobp_convert stereobp_engine stereobp_grpc stereobp_standard_services
                            stereobp_test_server)
target_compile_definitions(server_process_test PRIVATE STEREOBP_FAKE_SERVER_PATH="$<TARGET_FILE:fake_server>")
add_dependencies(server_process_test fake_server)

if(STEREOBP_SANITIZE MATCHES fuzzer)
  add_executable(request_fuzzer request_fuzzer.cc)
  target_link_libraries(request_fuzzer PRIVATE stereobp_server_session)
  target_link_options(request_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
