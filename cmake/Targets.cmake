# The functions that define the project's libraries and tests. A directory is a target: its sources are the *.cc files in
# it, so a new file needs no change here.

# Sets VARIABLE to the SOURCES, plus the *.cc files of the DIRECTORIES (by default, the current one), minus EXCLUDE.
function(stereobp_collect_sources variable)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DIRECTORIES;SOURCES;EXCLUDE")
  if(NOT arg_DIRECTORIES AND NOT arg_SOURCES)
    set(arg_DIRECTORIES .)
  endif()
  set(sources ${arg_SOURCES})
  foreach(directory IN LISTS arg_DIRECTORIES)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${directory}/*.cc)
    list(APPEND sources ${files})
  endforeach()
  list(REMOVE_ITEM sources ${arg_EXCLUDE})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# stereobp_add_library(NAME [SIMD] [UNITY] [OPENCV module...] [DIRECTORIES ...] [SOURCES ...] [EXCLUDE ...]
#                      [PUBLIC target...] [PRIVATE target...])
# Defines the static library stereobp_NAME.
#   SIMD    It has vectorized loops or includes Highway: see STEREOBP_SIMD_OPTIONS.
#   UNITY   Compiles its files as one translation unit, so their file-local names must be unique. Parsing headers
#           and instantiating std::format would otherwise dominate the compile time. A file that has its own compile
#           options or definitions, as those of stereobp_set_simd_targets do, remains a separate translation unit.
#   OPENCV  The OpenCV modules that its sources use.
function(stereobp_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SIMD;UNITY" "" "OPENCV;DIRECTORIES;SOURCES;EXCLUDE;PUBLIC;PRIVATE")
  stereobp_collect_sources(sources DIRECTORIES ${arg_DIRECTORIES} SOURCES ${arg_SOURCES} EXCLUDE ${arg_EXCLUDE})
  set(target stereobp_${name})
  add_library(${target} STATIC ${sources})
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_SIMD)
    target_include_directories(${target} SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
    target_compile_options(${target} PRIVATE ${STEREOBP_SIMD_OPTIONS})
  endif()
  if(arg_UNITY)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
  stereobp_link_opencv(${target} ${arg_OPENCV})
endfunction()

# stereobp_add_test(NAME [OPENCV module...] [DIRECTORIES ...] [SOURCES ...] [EXCLUDE ...] [LIBRARIES target...]
#                   [OPTIMIZATION flag])
# Defines the executable test-bin/NAME and its CTest entry. The files are one translation unit, because parsing the
# GoogleTest headers dominates the compile time, so their file-local names must be unique. OPTIMIZATION defaults to -O0;
# use -O1 if the test code itself processes many pixels.
function(stereobp_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OPTIMIZATION" "OPENCV;DIRECTORIES;SOURCES;EXCLUDE;LIBRARIES")
  if(NOT arg_OPTIMIZATION)
    set(arg_OPTIMIZATION -O0)
  endif()
  stereobp_collect_sources(sources DIRECTORIES ${arg_DIRECTORIES} SOURCES ${arg_SOURCES} EXCLUDE ${arg_EXCLUDE})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  stereobp_link_opencv(${name} ${arg_OPENCV})
  target_compile_options(${name} PRIVATE ${arg_OPTIMIZATION})
  target_compile_definitions(${name} PRIVATE STEREOBP_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                                             STEREOBP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin
                                           UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME ${name} COMMAND ${name})
  # The label is the tested directory, such as engine/core.
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/tests OUTPUT_VARIABLE label)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS ${label})
endfunction()

# Adds a CTest entry for each *_test.py file of the current directory. These tests use the built programs from outside,
# with Debian's Python, whose modules scripts/setup installs.
function(stereobp_add_python_tests)
  file(GLOB files CONFIGURE_DEPENDS *_test.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m unittest -v ${name}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    # CTest can only report a whole entry as skipped, so it does so if any test in the file was.
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "\nOK \\(skipped="
                         ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
  endforeach()
endfunction()

function(stereobp_link_opencv target)
  foreach(module IN LISTS ARGN)
    target_include_directories(${target} SYSTEM PRIVATE ${STEREOBP_OPENCV_INCLUDE})
    target_link_libraries(${target} PRIVATE ${STEREOBP_OPENCV_${module}})
  endforeach()
endfunction()
