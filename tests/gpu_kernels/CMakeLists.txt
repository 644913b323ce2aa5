# pytest runs this program, since it turns on Vulkan's validation.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gpu_kernels_test ${sources} ../kernels/encodings.cpp)
set_target_properties(gpu_kernels_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_include_directories(gpu_kernels_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(gpu_kernels_test PRIVATE -O0)
target_link_libraries(gpu_kernels_test
  PRIVATE mlrt_driver mlrt_kernels ${CMAKE_DL_LIBS} GTest::gmock GTest::gtest_main)

# What `test_kernels.py` needs to compile the CUDA source for the host.
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/tests/gpu_kernels.txt
     CONTENT "$<JOIN:$<TARGET_PROPERTY:mlrt_kernels,GPU_KERNELS>,\n>\n")
