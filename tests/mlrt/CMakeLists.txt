plex_test(mlrt_test mlrt_driver)
target_compile_definitions(mlrt_test PRIVATE SANITIZERS="${PLEX_SANITIZE}")
