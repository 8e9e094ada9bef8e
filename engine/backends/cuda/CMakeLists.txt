file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cu *.cc)
list(FILTER sources EXCLUDE REGEX "/no_cuda\\.cc$")
# The tests compile the same sources for the host, against the CUDA emulator.
set_property(GLOBAL PROPERTY STEREOBP_CUDA_SOURCES ${sources})

if(STEREOBP_HAVE_CUDA)
  stereobp_add_library(cuda_backend UNITY SOURCES ${sources} PUBLIC stereobp_networks
                       PRIVATE stereobp_preprocess CUDA::cudart_static)
else()
  stereobp_add_library(cuda_backend SOURCES no_cuda.cc PUBLIC stereobp_plan)
endif()
