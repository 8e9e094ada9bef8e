find_package(CLI11 REQUIRED)
pkg_check_modules(NLOPT REQUIRED IMPORTED_TARGET nlopt)

# Disparity files, visualizations, datasets, accuracy metrics, SGBM and chessboard calibration. It depends on neither
# gRPC nor protobuf, so its tests can run under the sanitizers.
stereobp_add_library(eval UNITY DIRECTORIES chessboard eval files OPENCV calib3d imgproc core PUBLIC stereobp_io)

# The descriptor of params.proto with its comments, which are the help text of the parameter flags.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/params_descriptor.h
  COMMAND protobuf::protoc -I. --include_source_info --descriptor_set_out=${generated}/params.desc stereobp/v1/params.proto
  COMMAND ${CMAKE_COMMAND} -DINPUT=${generated}/params.desc -DOUTPUT=${generated}/params_descriptor.h
          -DNAME=kParamsDescriptor -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${PROJECT_SOURCE_DIR}/proto/stereobp/v1/params.proto ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/proto)

# The subcommands: everything except argument parsing.
stereobp_add_library(cli UNITY DIRECTORIES . commands input output parameters tune
  SOURCES video/container.cc video/modules.cc ${generated}/params_descriptor.h EXCLUDE main.cc
  PUBLIC stereobp_client stereobp_convert stereobp_eval
  PRIVATE stereobp_calibration_files PkgConfig::ABSL_STRINGS PkgConfig::NLOPT ${CMAKE_DL_LIBS})
target_include_directories(stereobp_cli SYSTEM PRIVATE ${generated})

# CLI11 is slow to compile, so all files that include it form one translation unit with light optimization.
stereobp_collect_sources(command_sources DIRECTORIES flags SOURCES main.cc)
add_executable(stereobp ${command_sources})
set_target_properties(stereobp PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(stereobp PRIVATE STEREOBP_VERSION="${PROJECT_VERSION}")
target_compile_options(stereobp PRIVATE -O1)
target_link_libraries(stereobp PRIVATE stereobp_cli stereobp_calibration_files CLI11::CLI11)

# gRPC, Abseil and protobuf are over forty shared libraries, which take longer to load than most frames take to match.
# Static linking avoids that, but the command then receives their security updates only when it is rebuilt. OpenSSL is
# always linked dynamically.
option(STEREOBP_STATIC_GRPC "Link gRPC statically into the command, which shortens its startup time" OFF)
if(STEREOBP_STATIC_GRPC AND NOT STEREOBP_SANITIZE)
  get_target_property(archives PkgConfig::GRPC INTERFACE_LINK_LIBRARIES)
  list(APPEND archives ${ABSL_STRINGS_LINK_LIBRARIES} ${Protobuf_LIBRARY})
  list(FILTER archives INCLUDE REGEX "/lib(grpc|gpr|upb|address_sorting|absl_|protobuf)[^/]*$")
  list(TRANSFORM archives REPLACE "\\.so$" ".a")
  set(missing_archives)
  foreach(archive IN LISTS archives)
    if(NOT EXISTS ${archive})
      list(APPEND missing_archives ${archive})
    endif()
  endforeach()
  if(missing_archives)
    message(WARNING "STEREOBP_STATIC_GRPC is ON, but gRPC is linked dynamically; not found: ${missing_archives}")
  else()
    # Every library that uses the archives must precede them, or the shared libraries would supply its symbols.
    target_link_libraries(stereobp PRIVATE stereobp_client stereobp_remote_client stereobp_convert stereobp_transport
      stereobp_calibration_files stereobp_messages "$<LINK_GROUP:RESCAN,${archives}>")
  endif()
endif()

# Defines lib/stereobp/stereobp-NAME.so, which the command loads on demand (see video/modules.h). If the OpenCV library
# is not installed, the module is omitted, and the command reports that when it needs the module. Further arguments are
# additional sources.
function(stereobp_add_video_module name opencv_module)
  find_library(STEREOBP_OPENCV_${opencv_module} opencv_${opencv_module})
  if(NOT STEREOBP_OPENCV_${opencv_module})
    message(STATUS "OpenCV ${opencv_module} was not found, so the command's ${name} module will not be built")
    return()
  endif()
  add_library(stereobp-${name} MODULE video/${name}_module.cc ${ARGN})
  target_link_libraries(stereobp-${name} PRIVATE stereobp_core)
  stereobp_link_opencv(stereobp-${name} ${opencv_module} imgproc core)
  set_target_properties(stereobp-${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${STEREOBP_RUNTIME_DIR})
  add_dependencies(stereobp stereobp-${name})
  install(TARGETS stereobp-${name} LIBRARY DESTINATION lib/stereobp COMPONENT video)
endfunction()
stereobp_add_video_module(video videoio video/container.cc)
stereobp_add_video_module(window highgui)
