# Only the header-only part of FlatBuffers is used.
find_path(PLEX_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)

plex_library(mlrt_graphrt STATIC PUBLIC mlrt_driver)
target_include_directories(mlrt_graphrt SYSTEM PRIVATE ${PLEX_FLATBUFFERS_INCLUDE_DIR})
