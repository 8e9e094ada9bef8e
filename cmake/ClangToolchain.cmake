# Builds with Clang, using the C++ library of the GCC on PATH.
execute_process(COMMAND c++ -print-libgcc-file-name OUTPUT_VARIABLE libgcc COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET libgcc PARENT_PATH gcc_directory)
set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_CXX_FLAGS_INIT --gcc-install-dir=${gcc_directory})
