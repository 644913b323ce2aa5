plex_test(mlrt_test mlrt_driver)
