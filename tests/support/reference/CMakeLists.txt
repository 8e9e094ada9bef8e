add_compile_options(${STEREOBP_PIXEL_LOOP_OPTIONS})
stereobp_add_library(reference UNITY EXCLUDE reference_test.cc PUBLIC stereobp_networks PRIVATE stereobp_preprocess)
target_compile_options(stereobp_reference PRIVATE -ffp-contract=off)
stereobp_add_library(backend_comparison SOURCES ../backend_comparison.cc PUBLIC stereobp_reference GTest::gtest
                     PRIVATE stereobp_synthetic)
stereobp_add_test(reference_test SOURCES reference_test.cc LIBRARIES stereobp_reference)
