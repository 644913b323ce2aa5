# The host that test_mojo_value.py gives a library from the real Mojo compiler.
add_executable(mojo_host host.cpp)
target_link_libraries(mojo_host PRIVATE mlrt_core ${CMAKE_DL_LIBS})
set_target_properties(mojo_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
