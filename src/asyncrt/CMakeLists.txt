plex_library(asyncrt STATIC PUBLIC mln_base Threads::Threads)
