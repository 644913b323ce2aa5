plex_library(mlrt_kernels STATIC PUBLIC mln_base)
include(gpu/Kernels.cmake)

# A product and a sum are fused only where the source says so. Otherwise the compiler would decide,
# loop by loop, and a row's result would depend on the size of its batch.
target_compile_options(mlrt_kernels PRIVATE -ffp-contract=off -fno-math-errno)

file(GLOB avx2_sources CONFIGURE_DEPENDS avx2/*.cpp)
file(GLOB avx512_sources CONFIGURE_DEPENDS avx512/*.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(avx2_options -mavx2 -mfma -mf16c)
  set(avx512_options ${avx2_options} -mavx512f -mavx512bw -mavx512vl -mavx512vnni)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # g++ 12 warns about the deliberately undefined vectors inside its own intrinsics.
    list(APPEND avx512_options -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "${avx2_options}")
  set_source_files_properties(${avx512_sources} PROPERTIES COMPILE_OPTIONS "${avx512_options}")
else()
  set_source_files_properties(${avx2_sources} ${avx512_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()

file(GLOB neon_sources CONFIGURE_DEPENDS neon/*.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set_source_files_properties(neon/quantized.cpp PROPERTIES COMPILE_OPTIONS -march=armv8.2-a+dotprod)
else()
  set_source_files_properties(${neon_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()
