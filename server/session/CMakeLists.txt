pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)

# The handling of a call, from request bytes to response messages, and the metrics. It does not link gRPC, so its tests
# can run under ThreadSanitizer.
stereobp_add_library(server_session UNITY PUBLIC stereobp_convert stereobp_server_scheduling
                     PRIVATE PkgConfig::PROMETHEUS)
target_compile_definitions(stereobp_server_session PUBLIC STEREOBP_VERSION="${PROJECT_VERSION}")
