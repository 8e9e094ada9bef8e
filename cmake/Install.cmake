# Install rules, find_package(stereobp) and Debian packages. The install components are `programs`, `dev`, and `video`,
# which holds the command's run-time modules.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/stereobp)
set(private_dir ${CMAKE_INSTALL_LIBDIR}/stereobp)

# Adds a library and the project's libraries that it links to an export set, unless they are already exported.
function(stereobp_export target export_set)
  if(NOT TARGET "${target}")
    return()
  endif()
  get_property(is_imported TARGET ${target} PROPERTY IMPORTED)
  get_property(is_exported TARGET ${target} PROPERTY EXPORT_NAME SET)
  if(is_imported OR is_exported)
    return()
  endif()
  string(REGEX REPLACE "^stereobp_" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT ${export_set} ARCHIVE DESTINATION ${private_dir} COMPONENT dev
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  get_property(links TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM links REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1")
  foreach(link IN LISTS links)
    stereobp_export("${link}" ${export_set})
  endforeach()
endfunction()

# Installs stereobp::NAME as a component of find_package(stereobp). Call it for a library's dependencies first.
function(stereobp_install_library name)
  target_compile_features(stereobp_${name} INTERFACE cxx_std_23)
  stereobp_export(stereobp_${name} ${name})
  install(EXPORT ${name} NAMESPACE stereobp:: DESTINATION ${package_dir} COMPONENT dev)
endfunction()

stereobp_install_library(engine)
install(DIRECTORY engine/include/ TYPE INCLUDE COMPONENT dev)
configure_package_config_file(cmake/stereobp-config.cmake.in stereobp-config.cmake INSTALL_DESTINATION ${package_dir}
                              PATH_VARS private_dir)
write_basic_package_version_file(stereobp-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/stereobp-config.cmake ${PROJECT_BINARY_DIR}/stereobp-config-version.cmake
        DESTINATION ${package_dir} COMPONENT dev)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT programs)

set(programs)
if(STEREOBP_HAVE_CUDA)
  list(APPEND programs stereobp-gpu-check)
  # Installing the CUDA runtime lets an application link the engine without the toolkit.
  get_target_property(cudart CUDA::cudart_static IMPORTED_LOCATION)
  file(REAL_PATH ${cudart} cudart)
  install(FILES ${cudart} DESTINATION ${private_dir} COMPONENT dev)
endif()

if(STEREOBP_SERVICE)
  list(APPEND programs stereobp stereobp-server)
  stereobp_install_library(pipeline)
  stereobp_install_library(remote_client)
  stereobp_install_library(client)
  install(DIRECTORY client/cpp/include/ TYPE INCLUDE COMPONENT dev)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/stereobp proto/stereobp TYPE INCLUDE COMPONENT dev
          FILES_MATCHING PATTERN *.proto PATTERN *.pb.h PATTERN *.grpc.pb.h EXCLUDE)
  install(FILES ${STEREOBP_RUNTIME_LIBRARIES} DESTINATION lib/stereobp COMPONENT programs)
  install(FILES deploy/systemd/stereobp.service DESTINATION lib/systemd/system COMPONENT programs)
endif()

if(programs)
  install(TARGETS ${programs} RUNTIME COMPONENT programs)
  add_custom_target(stereobp_programs DEPENDS ${programs})
endif()

# Video support is a separate package because it depends on several hundred megabytes of libraries.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT stereobp)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME stereobp)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The server, its systemd unit, and the stereobp command.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SUGGESTS stereobp-video)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/postinst
                                                ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
set(CPACK_DEBIAN_VIDEO_DESCRIPTION "Lets the stereobp command read and write video, and show a window.")
set(CPACK_DEBIAN_VIDEO_PACKAGE_DEPENDS "stereobp (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_DEV_DESCRIPTION "The engine, pipeline and client libraries, for find_package(stereobp), and the .proto files.")
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS "pkg-config, libabsl-dev, libgrpc++-dev, libprotobuf-dev, \
libopencv-calib3d-dev, libspng-dev, libssl-dev, libtinyxml2-dev, libturbojpeg0-dev, libyaml-cpp-dev")
include(CPack)
