# Header-only, so an application that links the installed library does not need it.
find_package(nlohmann_json 3.11 REQUIRED)

stereobp_add_library(calibration_files UNITY OPENCV core PUBLIC stereobp_core
                     PRIVATE stereobp_io yaml-cpp PkgConfig::TINYXML2 PkgConfig::ABSL_STRINGS
                             $<BUILD_LOCAL_INTERFACE:nlohmann_json::nlohmann_json>)
# The readers run once per process, so compile time matters more than speed.
target_compile_options(stereobp_calibration_files PRIVATE -O1)
