# Between the messages and the engine, without gRPC. The server and the command's in-process mode both run on it.

add_library(stereobp_wire STATIC buffer_pool.cc frame.cc images.cc map_cache.cc objects.cc params.cc params_file.cc status.cc
  transport.cc
  camera/encode.cc camera/maps.cc camera/picture.cc camera/rig.cc camera/setup.cc camera/source.cc camera/unknown.cc
  checks/diagnose.cc checks/survey.cc checks/second_opinion.cc)
target_include_directories(stereobp_wire SYSTEM PRIVATE ${STEREOBP_OPENCV_INCLUDE})
target_link_libraries(stereobp_wire PUBLIC stereobp_engine stereobp_messages
  PRIVATE stereobp_codec ${STEREOBP_OPENCV_calib3d} ${STEREOBP_OPENCV_imgproc} ${STEREOBP_OPENCV_core})
set_target_properties(stereobp_wire PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
