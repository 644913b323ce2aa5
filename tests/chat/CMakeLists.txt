# Programs that the Python tests drive.

add_executable(chat_probe probe.cpp)
target_include_directories(chat_probe PRIVATE
  ${PROJECT_SOURCE_DIR}/packages/llama/include
  ${PROJECT_SOURCE_DIR}/packages/llama/src
  ${PROJECT_SOURCE_DIR}/packages/tokenizer/include)
target_compile_options(chat_probe PRIVATE -O0)
target_link_libraries(chat_probe PRIVATE mln_base nlohmann_json::nlohmann_json)

add_executable(chat_session_host session_host.cpp)
target_link_libraries(chat_session_host PRIVATE mln_runtime)

set_target_properties(chat_probe chat_session_host
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
