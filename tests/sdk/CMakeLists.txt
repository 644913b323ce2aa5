plex_test(sdk_test mln_sdk)
