add_executable(bench_gpu_bandwidth bandwidth.cpp)
target_link_libraries(bench_gpu_bandwidth PRIVATE mlrt_driver)

add_executable(bench_gpu_weights weights.cpp)
target_link_libraries(bench_gpu_weights PRIVATE mln_artifact)

add_executable(bench_gpu_decode decode.cpp)
target_include_directories(bench_gpu_decode PRIVATE ${PROJECT_SOURCE_DIR}/packages/llama/include)
target_link_libraries(bench_gpu_decode PRIVATE mln_runtime)
