# Shared, so that the Compiler and the graph plugins that it loads have one build context.
plex_library(mln_sdk SHARED)
# Plugins may call any of base's public functions, not only those that the SDK uses.
target_sources(mln_sdk PRIVATE $<TARGET_OBJECTS:mln_base>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(mln_sdk PRIVATE LINKER:--version-script=${exports})
# What links it is compiled anew for each release.
set_target_properties(mln_sdk PROPERTIES LINK_DEPENDS ${exports} SOVERSION ${PROJECT_VERSION})

# An orchestration can hold modules, so the Wasm guest library has these too.
plex_folder_sources(portable)
set(PLEX_PORTABLE_GRAPH_SOURCES ${portable} PARENT_SCOPE)
