find_package(OpenSSL REQUIRED)
pkg_check_modules(SPDLOG REQUIRED IMPORTED_TARGET spdlog)

# Process-level utilities: clock, log, listening sockets, credentials and resource limits.
stereobp_add_library(server_base UNITY PUBLIC stereobp_matcher
                     PRIVATE OpenSSL::SSL PkgConfig::ABSL_STRINGS PkgConfig::SPDLOG protobuf::libprotobuf)
