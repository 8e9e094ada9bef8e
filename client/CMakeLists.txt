find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(TINYXML2 REQUIRED IMPORTED_TARGET tinyxml2)
pkg_check_modules(ABSL_STRINGS REQUIRED IMPORTED_TARGET absl_strings)
pkg_check_modules(NLOPT REQUIRED IMPORTED_TARGET nlopt)

# The readers of calibration files. Free of gRPC.
add_library(stereobp_calibration STATIC
  calibration/calibration.cc calibration/document.cc calibration/kalibr.cc calibration/kitti.cc calibration/length.cc
  calibration/middlebury.cc calibration/opencv.cc calibration/rig.cc calibration/ros.cc calibration/syntax.cc
  calibration/values.cc calibration/zed.cc)
target_include_directories(stereobp_calibration PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(stereobp_calibration SYSTEM PRIVATE ${STEREOBP_OPENCV_INCLUDE})
target_compile_options(stereobp_calibration PRIVATE -O1)
target_link_libraries(stereobp_calibration PUBLIC stereobp_messages
  PRIVATE stereobp_codec yaml-cpp PkgConfig::TINYXML2 PkgConfig::ABSL_STRINGS ${STEREOBP_OPENCV_core})

# The library that applications link.
add_library(stereobp_client STATIC
  library/connection.cc library/encoded_request.cc library/in_process.cc library/messages.cc library/pacer.cc
  library/queued_stream.cc library/remote_client.cc library/remote_stream.cc)
add_library(stereobp::client ALIAS stereobp_client)
target_include_directories(stereobp_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(stereobp_client PUBLIC stereobp_calibration stereobp_engine stereobp_messages
  PRIVATE stereobp_wire PkgConfig::GRPC)

# Disparity files, pictures, datasets, scoring, SGBM and chessboards. Free of gRPC and protobuf.
add_library(stereobp_eval STATIC
  chessboard/chessboard.cc files/disparity_map.cc files/picture.cc eval/dataset.cc eval/score.cc eval/sgbm.cc)
target_include_directories(stereobp_eval SYSTEM PRIVATE ${STEREOBP_OPENCV_INCLUDE})
target_link_libraries(stereobp_eval PUBLIC stereobp_codec
  PRIVATE ${STEREOBP_OPENCV_calib3d} ${STEREOBP_OPENCV_imgproc} ${STEREOBP_OPENCV_core})

# The comments in params.proto are the help text of the parameter flags.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/params_descriptor.h
  COMMAND protobuf::protoc -I. --include_source_info --descriptor_set_out=${generated}/params.desc stereobp/v1/params.proto
  COMMAND ${CMAKE_COMMAND} -DINPUT=${generated}/params.desc -DOUTPUT=${generated}/params_descriptor.h
          -DNAME=kParamsDescriptor -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${PROJECT_SOURCE_DIR}/proto/stereobp/v1/params.proto ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/proto)

add_library(stereobp_subcommands STATIC
  command/bench.cc command/eval.cc command/frame_source.cc command/frames.cc command/info.cc command/load.cc
  command/match.cc command/outputs.cc command/param_flags.cc command/report.cc command/stream.cc
  command/calibrate.cc command/faults.cc command/image_source.cc command/request_maker.cc command/screen.cc
  command/object_masks.cc
  command/scenes.cc command/stop_signal.cc command/tune.cc tune/likelihood.cc tune/search_space.cc tune/tuner.cc
  video/container.cc video/modules.cc ${generated}/params_descriptor.h)
target_include_directories(stereobp_subcommands SYSTEM PRIVATE ${generated})
target_link_libraries(stereobp_subcommands PUBLIC stereobp_client stereobp_eval stereobp_wire
  PRIVATE PkgConfig::ABSL_STRINGS PkgConfig::NLOPT ${CMAKE_DL_LIBS})

# Parsing the headers of gRPC, protobuf and OpenCV is most of the compile time.
set_target_properties(stereobp_calibration stereobp_client stereobp_eval stereobp_subcommands
  PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(stereobp command/camera_flags.cc command/main.cc)
target_compile_definitions(stereobp PRIVATE STEREOBP_VERSION="${PROJECT_VERSION}")
target_compile_options(stereobp PRIVATE -O1)
target_link_libraries(stereobp PRIVATE stereobp_subcommands CLI11::CLI11)

# gRPC, Abseil and protobuf are over forty shared libraries, which take longer to load than most frames take to match, so
# the command links their archives if the system has them all. OpenSSL stays shared.
option(STEREOBP_STATIC_GRPC "Link gRPC into the command statically, so that it starts sooner" ON)
get_target_property(archives PkgConfig::GRPC INTERFACE_LINK_LIBRARIES)
list(APPEND archives ${ABSL_STRINGS_LINK_LIBRARIES} ${Protobuf_LIBRARY})
list(FILTER archives INCLUDE REGEX "/lib(grpc|gpr|upb|address_sorting|absl_|protobuf)[^/]*$")
list(TRANSFORM archives REPLACE "\\.so$" ".a")
foreach(archive IN LISTS archives)
  if(NOT EXISTS ${archive})
    set(STEREOBP_STATIC_GRPC OFF)
  endif()
endforeach()
if(STEREOBP_STATIC_GRPC AND NOT STEREOBP_SANITIZE)
  # Their users come first, so that nothing is left for the shared libraries to supply.
  target_link_libraries(stereobp PRIVATE stereobp_client stereobp_calibration stereobp_wire stereobp_messages
    "$<LINK_GROUP:RESCAN,${archives}>")
endif()
set_target_properties(stereobp PROPERTIES UNITY_BUILD ON)

# The modules that the command opens when it needs them, from lib/stereobp. One whose OpenCV library is absent is left
# out, and the command then says so.
function(stereobp_module name opencv_module)
  find_library(STEREOBP_OPENCV_${opencv_module} opencv_${opencv_module})
  if(NOT STEREOBP_OPENCV_${opencv_module})
    message(STATUS "No OpenCV ${opencv_module}: the command will have no ${name} module")
    return()
  endif()
  add_library(stereobp-${name} MODULE video/${name}_module.cc)
  target_include_directories(stereobp-${name} SYSTEM PRIVATE ${STEREOBP_OPENCV_INCLUDE})
  target_link_libraries(stereobp-${name} PRIVATE ${STEREOBP_OPENCV_${opencv_module}} ${STEREOBP_OPENCV_imgproc}
                                                 ${STEREOBP_OPENCV_core})
  target_include_directories(stereobp-${name} PRIVATE $<TARGET_PROPERTY:stereobp_engine,INTERFACE_INCLUDE_DIRECTORIES>)
  set_target_properties(stereobp-${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${STEREOBP_RUNTIME_DIR})
  add_dependencies(stereobp stereobp-${name})
  install(TARGETS stereobp-${name} LIBRARY DESTINATION lib/stereobp COMPONENT video)
endfunction()
stereobp_module(video videoio)
stereobp_module(window highgui)
