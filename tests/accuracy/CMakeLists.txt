# The host that the Python tests drive.
add_executable(llama_logits llama_logits.cpp)
target_include_directories(llama_logits PRIVATE ${PROJECT_SOURCE_DIR}/packages/llama/include)
target_link_libraries(llama_logits PRIVATE mln_runtime)
set_target_properties(llama_logits PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
