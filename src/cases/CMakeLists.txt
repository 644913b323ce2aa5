plex_library(mln_cases STATIC PUBLIC mln_base)
