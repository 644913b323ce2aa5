# Programs that the Python tests run, each in a network namespace of their making.

add_executable(disaggregated ${PROJECT_SOURCE_DIR}/examples/disaggregated/disaggregated.cpp)
target_link_libraries(disaggregated PRIVATE mln_runtime nlohmann_json::nlohmann_json)

add_executable(state_peer peer.cpp)
target_link_libraries(state_peer PRIVATE mln_runtime Threads::Threads)

add_executable(nixl_checks nixl_checks.cpp)
target_include_directories(nixl_checks PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(nixl_checks PRIVATE mlrt_driver GTest::gmock GTest::gtest_main)

foreach(program disaggregated state_peer nixl_checks)
  target_compile_options(${program} PRIVATE -O0)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
