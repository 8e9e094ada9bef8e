stereobp_add_python_tests()

# install_test builds these sources. This target only provides their compile commands to the linter and editors.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL consumer/with_client.cc consumer/with_engine.cc
            consumer/with_pipeline.cc consumer/remote/with_remote_client.cc)
target_link_libraries(consumer_sources PRIVATE stereobp::client)
