find_library(PLEX_SODIUM_LIBRARY sodium REQUIRED)
plex_library(mln_artifact STATIC
  PUBLIC mln_base
  PRIVATE nlohmann_json::nlohmann_json ${PLEX_SODIUM_LIBRARY})
