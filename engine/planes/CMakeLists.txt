stereobp_add_library(planes SIMD UNITY DIRECTORIES . displets PUBLIC stereobp_inference)
stereobp_set_simd_targets(AVX512 kernels.cc displets/displet_kernels.cc)

# displets/obj_reader.cc compiles tinyobjloader from its header, so the engine needs no shared library.
find_path(TINYOBJLOADER_INCLUDE_DIR tiny_obj_loader.h REQUIRED)
target_include_directories(stereobp_planes SYSTEM PRIVATE ${TINYOBJLOADER_INCLUDE_DIR})
