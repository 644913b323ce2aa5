plex_library(mln_runtime SHARED
  PRIVATE mlrt_graphrt mlrt_driver mlrt_kernels mlrt_core asyncrt mln_artifact
          Wasmtime::wasmtime ${CMAKE_DL_LIBS})

# A host links this library alone, so it needs all of <mln/package.hpp> and <mln/error.hpp>.
target_sources(mln_runtime PRIVATE $<TARGET_OBJECTS:mln_artifact> $<TARGET_OBJECTS:mln_base>)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(mln_runtime PRIVATE LINKER:--version-script=${exports})
set_target_properties(mln_runtime PROPERTIES LINK_DEPENDS ${exports})
if(PLEX_SANITIZE STREQUAL "thread")
  set_source_files_properties(wasm/engine.cpp PROPERTIES COMPILE_DEFINITIONS PLEX_THREAD_SANITIZER)
endif()
