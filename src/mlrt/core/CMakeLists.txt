plex_library(mlrt_core STATIC PUBLIC asyncrt)
