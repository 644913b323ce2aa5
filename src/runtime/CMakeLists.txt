# For `synps` and the tests that need more than the public API.
plex_library(mln_runtime_core STATIC
  PRIVATE mlrt_graphrt mlrt_driver mlrt_kernels mlrt_core asyncrt mln_artifact
          Wasmtime::wasmtime ${CMAKE_DL_LIBS})
if(PLEX_SANITIZE STREQUAL "thread")
  set_source_files_properties(wasm/engine.cpp PROPERTIES COMPILE_DEFINITIONS PLEX_THREAD_SANITIZER)
elseif(PLEX_SANITIZE MATCHES "undefined")
  # Python passes a DLPack deleter as a Buffer's `release`, whose pointer has another type.
  set_source_files_properties(c/buffers.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=function)
endif()

# A host links this library alone, so it needs all of <mln/package.hpp> and <mln/error.hpp> too.
add_library(mln_runtime SHARED
  $<TARGET_OBJECTS:mln_runtime_core> $<TARGET_OBJECTS:mln_artifact> $<TARGET_OBJECTS:mln_base>)
target_include_directories(mln_runtime INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_link_libraries(mln_runtime PRIVATE mln_runtime_core Wasmtime::wasmtime)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(mln_runtime PRIVATE LINKER:--version-script=${exports})
# The SOVERSION changes only if a host that was linked before would break.
set_target_properties(mln_runtime PROPERTIES LINK_DEPENDS ${exports} SOVERSION 1)
