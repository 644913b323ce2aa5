plex_library(completion STATIC PUBLIC mln_base)
