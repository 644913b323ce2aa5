# The registry as it is with both options off. The linker takes it in place of the library's.
plex_test(driver_omitted_test mlrt_driver)
target_sources(driver_omitted_test PRIVATE ${PROJECT_SOURCE_DIR}/src/mlrt/driver/registry.cpp)
