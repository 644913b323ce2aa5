plex_library(mlrt_driver STATIC PUBLIC mlrt_core PRIVATE ${CMAKE_DL_LIBS})
