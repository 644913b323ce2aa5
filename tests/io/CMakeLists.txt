add_library(fake_cufile MODULE fake_cufile.cpp)
target_include_directories(fake_cufile PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(fake_cufile PROPERTIES
  OUTPUT_NAME cufile SUFFIX .so.0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fake_cufile)

plex_test(io_test mlrt_driver ${CMAKE_DL_LIBS})
add_dependencies(io_test fake_cufile)
target_compile_definitions(io_test PRIVATE FAKE_CUFILE="$<TARGET_FILE:fake_cufile>")

if(TARGET fake_cuda)
  add_dependencies(io_test fake_cuda)
  add_test(NAME io_test_on_fake_cuda COMMAND io_test --gtest_filter=*/cuda)
  set_tests_properties(io_test_on_fake_cuda PROPERTIES ENVIRONMENT
    LD_LIBRARY_PATH=$<TARGET_FILE_DIR:fake_cuda>:$<TARGET_FILE_DIR:fake_cufile>)
endif()
