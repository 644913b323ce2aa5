add_library(fake_cufile MODULE fake_cufile.cpp)
target_include_directories(fake_cufile PRIVATE ${PROJECT_SOURCE_DIR}/src)

plex_test(io_test mlrt_driver ${CMAKE_DL_LIBS})
add_dependencies(io_test fake_cufile)
target_compile_definitions(io_test PRIVATE FAKE_CUFILE="$<TARGET_FILE:fake_cufile>")
