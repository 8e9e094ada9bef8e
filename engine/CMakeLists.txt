add_compile_options(${STEREOBP_PIXEL_LOOP_OPTIONS})

# One target per layer, in dependency order. scripts/check-layers rejects an include against this order.
foreach(layer core plan preprocess networks inference backends/cpu backends/cuda planes temporal tuning synthetic matcher)
  add_subdirectory(${layer})
endforeach()

# The matcher: what an application links as stereobp::engine.
add_library(stereobp_engine INTERFACE)
add_library(stereobp::engine ALIAS stereobp_engine)
target_link_libraries(stereobp_engine INTERFACE stereobp_matcher stereobp_synthetic)
add_subdirectory(gpu_check)

# These layers also need OpenCV and the codec libraries.
if(STEREOBP_SERVICE)
  foreach(layer io camera camera/calibration diagnostics pipeline)
    add_subdirectory(${layer})
  endforeach()
endif()
