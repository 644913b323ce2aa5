# Nothing here is built by default: `./dev bench` builds the target `benchmarks`.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(bench_chat EXCLUDE_FROM_ALL chat/driver.cpp chat/plex_engine.cpp)
target_compile_definitions(bench_chat PRIVATE PLEX_VERSION="${PROJECT_VERSION}")
target_include_directories(bench_chat PRIVATE ${PROJECT_SOURCE_DIR}/packages/llama/include)
target_link_libraries(bench_chat PRIVATE mln_runtime nlohmann_json::nlohmann_json)

add_executable(bench_call EXCLUDE_FROM_ALL call/driver.cpp)
target_link_libraries(bench_call PRIVATE mln_runtime Threads::Threads)

add_executable(bench_vulkan EXCLUDE_FROM_ALL vulkan/driver.cpp)
target_link_libraries(bench_vulkan PRIVATE mlrt_graphrt)

add_custom_target(benchmarks)
add_dependencies(benchmarks bench_call bench_chat bench_vulkan)

foreach(limit arithmetic read_bandwidth)
  add_executable(bench_${limit} EXCLUDE_FROM_ALL limits/${limit}.cpp)
  target_compile_options(bench_${limit} PRIVATE -march=native -ffp-contract=fast)
  target_link_libraries(bench_${limit} PRIVATE Threads::Threads)
  add_dependencies(benchmarks bench_${limit})
endforeach()

foreach(folder micro kernels gpu)
  add_subdirectory(${folder} EXCLUDE_FROM_ALL)
  get_directory_property(programs DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  add_dependencies(benchmarks ${programs})
endforeach()
