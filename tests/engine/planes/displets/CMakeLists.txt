stereobp_add_test(displets_test LIBRARIES stereobp_cpu_backend stereobp_engine stereobp_planes)

if(STEREOBP_SANITIZE MATCHES fuzzer)
  add_executable(obj_fuzzer obj_fuzzer.cc)
  target_link_libraries(obj_fuzzer PRIVATE stereobp_planes)
  target_link_options(obj_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
