plex_test(cases_test mln_cases)
