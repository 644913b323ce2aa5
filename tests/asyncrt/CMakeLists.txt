plex_test(asyncrt_test asyncrt)
