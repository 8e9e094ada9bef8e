# The module that native.py loads: the engine, and differentiable layers compiled for the local processor.
add_library(stereobp_training MODULE EXCLUDE_FROM_ALL engine.cc sweeps.cc)
set_source_files_properties(sweeps.cc PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffast-math")
target_link_libraries(stereobp_training PRIVATE stereobp::engine)
target_link_options(stereobp_training PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(stereobp_training PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
