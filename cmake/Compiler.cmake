# Language level, warnings and output directories for every target.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "stereobp needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Run scripts/setup, or set CXX to a compiler, and then delete ${PROJECT_BINARY_DIR}.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Debian's Abseil includes <ciso646>, which contains a #warning.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-cpp>")
add_link_options(LINKER:--as-needed)
# Public headers are included as "stereobp/NAME.h", private ones by their path from the repository root.
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)

# Debian 12's run-time libraries are older than the compiler's, so programs load copies of the compiler's own.
set(STEREOBP_RUNTIME_DIR ${PROJECT_BINARY_DIR}/lib/stereobp)
file(MAKE_DIRECTORY ${STEREOBP_RUNTIME_DIR})
foreach(name libgcc_s.so.1 libstdc++.so.6)
  find_file(library ${name} PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  file(COPY_FILE ${library} ${STEREOBP_RUNTIME_DIR}/${name} ONLY_IF_DIFFERENT)
  list(APPEND STEREOBP_RUNTIME_LIBRARIES ${STEREOBP_RUNTIME_DIR}/${name})
  unset(library)
endforeach()
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib/stereobp)
# Otherwise CMake pads the build tree's RPATH with an empty entry, which means the working directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

set(STEREOBP_SANITIZE "" CACHE STRING "Sanitizers for all code, as the value of -fsanitize; see scripts/sanitize")
if(STEREOBP_SANITIZE)
  # Optimizing instrumented code takes several times as long, and the sanitizers detect more without optimization.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1 -DNDEBUG -D_GLIBCXX_ASSERTIONS")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${STEREOBP_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${STEREOBP_SANITIZE})
  # For the directories that loop over pixels, whose tests would otherwise take many minutes.
  set(STEREOBP_PIXEL_LOOP_OPTIONS -O1)
endif()
