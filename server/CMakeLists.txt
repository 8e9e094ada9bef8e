# One target per layer, in dependency order. This directory is the top layer.
foreach(layer base scheduling session grpc)
  add_subdirectory(${layer})
endforeach()

pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
stereobp_add_library(server UNITY EXCLUDE main.cc PUBLIC stereobp_server_scheduling
                     PRIVATE stereobp_server_grpc PkgConfig::ABSL_STRINGS PkgConfig::MICROHTTPD)
# Optimizing CLI11 takes longer than compiling the rest of the server, and the code runs only once.
set_source_files_properties(flags.cc PROPERTIES COMPILE_OPTIONS -O0)

add_executable(stereobp-server main.cc)
target_link_libraries(stereobp-server PRIVATE stereobp_server)
