# These use the programs from outside, with Debian's Python, whose modules scripts/setup installs.
foreach(name bad_clients chart install languages monitoring python replicas)
  add_test(NAME ${name}_test COMMAND /usr/bin/python3 -B -m unittest -v ${name}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  # CTest can only report a whole group as skipped, so it does that if any part was.
  set_tests_properties(${name}_test PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "\nOK \\(skipped="
                       ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()

# install_test builds these. The target only gives the linter and editors their compile commands.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL consumer/with_client.cc consumer/with_engine.cc)
target_link_libraries(consumer_sources PRIVATE stereobp::client)
