plex_test(gpu_kernels_test mlrt_driver mlrt_kernels ${CMAKE_DL_LIBS})
target_sources(gpu_kernels_test
  PRIVATE harness.cpp device_runner.cpp emulated_runner.cpp ../kernels/encodings.cpp)

# What `./dev gpu-bundle` packs, and `test_bundle.py` with it.
add_custom_target(gpu_bundle_programs)
add_dependencies(gpu_bundle_programs
  mln driver_test gpu_kernels_test bench_gpu_bandwidth bench_gpu_decode bench_gpu_weights)

# What `test_kernels.py` needs to compile the CUDA source for the host.
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/tests/gpu_kernels.txt
     CONTENT "$<JOIN:$<TARGET_PROPERTY:mlrt_kernels,GPU_KERNELS>,\n>\n")
