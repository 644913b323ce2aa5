plex_library(mlrt_core STATIC PUBLIC asyncrt PRIVATE ${CMAKE_DL_LIBS})
