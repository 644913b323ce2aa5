# The fuzzers, and the writer of their seeds. Only the preset `fuzz` has any; see docs/fuzzing.md.
add_custom_target(fuzzers)
if(NOT PLEX_SANITIZE MATCHES "fuzzer")
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(unguided -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unguided.txt)
add_compile_options(${unguided})
target_compile_options(mln_base PRIVATE ${unguided})
target_compile_options(mln_artifact PRIVATE ${unguided})
include_directories(${PROJECT_SOURCE_DIR}/tests)
link_libraries(mln_base nlohmann_json::nlohmann_json)

# plex_fuzzer(<name> <libraries>...)
function(plex_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
endfunction()

# plex_fuzzed_sources(<library> <folder> <sources>...): a parser, without the rest of its target.
function(plex_fuzzed_sources library folder)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/${folder}/)
  add_library(${library} STATIC ${ARGN})
endfunction()

add_library(json_mutator OBJECT json_mutator.cpp)

plex_fuzzed_sources(fuzzed_checkpoints src/compiler/weights
  checkpoint.cpp checkpoint_file.cpp checkpoint_tensor.cpp element_formats.cpp gguf.cpp irpa.cpp
  safetensors.cpp)
target_sources(fuzzed_checkpoints PRIVATE checkpoint_checks.cpp)

plex_fuzzed_sources(fuzzed_state src/runtime
  buffer_data.cpp portable/buffer.cpp state/saved.cpp transfer/ticket.cpp)
target_link_libraries(fuzzed_state PUBLIC mlrt_core mln_artifact)

set(tokenizer ${PROJECT_SOURCE_DIR}/packages/tokenizer)
file(GLOB tokenizer_sources CONFIGURE_DEPENDS RELATIVE ${tokenizer}/src ${tokenizer}/src/*.cpp)
list(REMOVE_ITEM tokenizer_sources provider.cpp)
plex_fuzzed_sources(fuzzed_tokenizer packages/tokenizer/src ${tokenizer_sources})
set_target_properties(fuzzed_tokenizer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(fuzzed_tokenizer PRIVATE -Wno-shadow)
target_include_directories(fuzzed_tokenizer PUBLIC ${tokenizer}/include ${tokenizer}/src)
target_link_libraries(fuzzed_tokenizer PUBLIC pcre2-8 utf8proc)

plex_fuzzer(mln mln_artifact json_mutator)
plex_fuzzer(bytecode mlrt_graphrt)
plex_fuzzer(safetensors fuzzed_checkpoints json_mutator)
plex_fuzzer(gguf fuzzed_checkpoints)
plex_fuzzer(irpa fuzzed_checkpoints)
plex_fuzzer(tokenizer fuzzed_tokenizer json_mutator)
plex_fuzzer(serialization mln_cases)
plex_fuzzer(state fuzzed_state)
plex_fuzzer(template)
target_include_directories(template_fuzzer PRIVATE ${tokenizer}/include
  ${PROJECT_SOURCE_DIR}/packages/llama/include ${PROJECT_SOURCE_DIR}/packages/llama/src)

add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE fuzzed_state mln_cases)
add_dependencies(fuzzers write_seeds)
