plex_library(mln_base STATIC)
# Not linked, or every project that uses MLRT would have to find these headers too.
target_include_directories(mln_base SYSTEM PRIVATE
  $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)

# The part that the Wasm guest and provider libraries compile too. Each of them has its own way to
# raise and to warn.
set(PLEX_PORTABLE_BASE_SOURCES
  ${CMAKE_CURRENT_SOURCE_DIR}/diagnostic.cpp
  ${CMAKE_CURRENT_SOURCE_DIR}/dtype.cpp
  ${CMAKE_CURRENT_SOURCE_DIR}/message.cpp
  PARENT_SCOPE)
