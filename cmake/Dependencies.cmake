# The libraries that everything beyond the matcher needs. scripts/setup installs them.
find_package(Protobuf REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(ABSL_STRINGS REQUIRED IMPORTED_TARGET absl_strings)
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET spng libturbojpeg)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(TINYXML2 REQUIRED IMPORTED_TARGET tinyxml2)

# OpenCV's CMake package requires every module to be installed, so the modules are located individually. Its image and
# video readers are not linked into the programs: they take far longer to load than a frame takes to match, and no
# request should reach their decoders.
find_path(STEREOBP_OPENCV_INCLUDE opencv2/calib3d.hpp PATH_SUFFIXES opencv4 REQUIRED)
foreach(module core imgproc calib3d flann)
  find_library(STEREOBP_OPENCV_${module} opencv_${module} REQUIRED)
endforeach()
# The calib3d headers have inline destructors that call flann, and GCC may inline them when it devirtualizes a call.
list(APPEND STEREOBP_OPENCV_calib3d ${STEREOBP_OPENCV_flann})
