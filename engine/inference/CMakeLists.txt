add_library(stereobp_inference OBJECT pairwise_graph.cc)
target_include_directories(stereobp_inference PRIVATE ../include)
target_include_directories(stereobp_inference SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
# Without fused multiply-adds, floats round alike on every instruction set.
target_compile_options(stereobp_inference PRIVATE -O3 -ffp-contract=off)
target_sources(stereobp_engine PRIVATE $<TARGET_OBJECTS:stereobp_inference>)
