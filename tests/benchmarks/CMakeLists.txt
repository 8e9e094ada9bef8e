find_package(benchmark REQUIRED)

# Defines the program stereobp-NAME-benchmark from NAME_benchmark.cc. The other arguments are its libraries.
function(stereobp_add_benchmark name)
  add_executable(stereobp-${name}-benchmark ${name}_benchmark.cc)
  target_link_libraries(stereobp-${name}-benchmark PRIVATE stereobp_engine ${ARGN})
  # Only the naive benchmark times its own code.
  if(NOT name STREQUAL naive)
    target_compile_options(stereobp-${name}-benchmark PRIVATE -O1)
  endif()
endfunction()

stereobp_add_benchmark(rasterizer stereobp_planes benchmark::benchmark)
stereobp_add_benchmark(stage stereobp_cpu_backend benchmark::benchmark)
stereobp_add_benchmark(video)
if(STEREOBP_SERVICE)
  stereobp_add_benchmark(camera stereobp_io stereobp_pipeline)
  stereobp_add_benchmark(feature stereobp_client stereobp_eval PkgConfig::CODECS)
  stereobp_add_benchmark(naive stereobp_cpu_backend stereobp_io)
  stereobp_add_benchmark(size stereobp_eval)
endif()
