# Shared, so that the Compiler and the graph plugins that it loads have one build context.
plex_library(mln_sdk SHARED)
# Plugins may call any of base's public functions, not only those that the SDK uses.
target_sources(mln_sdk PRIVATE $<TARGET_OBJECTS:mln_base>)

# An orchestration can hold modules, so the Wasm guest library has these too.
plex_folder_sources(portable)
set(PLEX_PORTABLE_GRAPH_SOURCES ${portable} PARENT_SCOPE)
