add_executable(call_graph call_graph.cpp)
set_target_properties(call_graph PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(call_graph PRIVATE mln_runtime mln_base)
