# STEREOBP_SIMD_OPTIONS: the compiler options of libraries with vectorized code. Only Highway's headers are used, so the
# engine needs no shared library.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

# Without fused multiply-adds, floating-point results are identical on every instruction set.
set(STEREOBP_SIMD_OPTIONS -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(STEREOBP_SANITIZE)
  # Instrumenting every inlined vector would take minutes to compile. Heap accesses are still checked. Highway's
  # assertions, which it enables under a sanitizer, would require its library.
  list(APPEND STEREOBP_SIMD_OPTIONS -O1 -fno-sanitize-address-use-after-scope -DHWY_IS_DEBUG_BUILD=0
       $<$<CXX_COMPILER_ID:GNU>:--param=asan-stack=0>)
  # Data races do not depend on the vector width, so one variant suffices.
  if(STEREOBP_SANITIZE STREQUAL thread)
    list(APPEND STEREOBP_SIMD_OPTIONS -DHWY_COMPILE_ONLY_STATIC)
  endif()
else()
  list(APPEND STEREOBP_SIMD_OPTIONS -O3)
endif()
# The kernels need byte shuffles, so SSSE3 is the baseline on x86.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND STEREOBP_SIMD_OPTIONS -mssse3 -mtune=znver3)
endif()

# Selects the variants that Highway compiles for the given sources, or for the whole current directory if there are
# none. MAX_TARGET is AVX2, AVX512 or AVX512_VBMI. SVE is always disabled: its vectors cannot be stored in arrays.
function(stereobp_set_simd_targets max_target)
  # A sanitizer build runs only where it was built, and each instrumented variant takes long to compile.
  if(STEREOBP_SANITIZE)
    file(STRINGS /proc/cpuinfo avx512_flags REGEX avx512f)
    if(NOT avx512_flags)
      set(max_target AVX2)
    endif()
  endif()
  set(disabled "HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128")
  if(max_target STREQUAL AVX2)
    string(APPEND disabled "|HWY_AVX3")
  endif()
  set(definitions "HWY_DISABLED_TARGETS=(${disabled})")
  if(max_target STREQUAL AVX512_VBMI)
    list(APPEND definitions HWY_WANT_AVX3_DL)
  endif()
  if(ARGN)
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_DEFINITIONS ${definitions})
  else()
    add_compile_definitions(${definitions})
  endif()
endfunction()
