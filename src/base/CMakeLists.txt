plex_library(mln_base STATIC PRIVATE nlohmann_json::nlohmann_json)

# The part that the Wasm guest and provider libraries compile too. Each of them has its own way to
# raise and to warn.
set(PLEX_PORTABLE_BASE_SOURCES
  ${CMAKE_CURRENT_SOURCE_DIR}/diagnostic.cpp
  ${CMAKE_CURRENT_SOURCE_DIR}/dtype.cpp
  ${CMAKE_CURRENT_SOURCE_DIR}/message.cpp
  PARENT_SCOPE)
