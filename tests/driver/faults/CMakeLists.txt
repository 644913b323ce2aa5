# stand_in(<target> <file name> <sources>...): a library that takes a vendor's place in a process that
# has <build>/tests/<target> in its LD_LIBRARY_PATH, or has already loaded it.
function(stand_in target file)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${file} SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE -O0)
endfunction()

find_library(PLEX_VULKAN_LOADER libvulkan.so.1 REQUIRED)
stand_in(faulty_vulkan libvulkan.so.1 faulty_vulkan.cpp)
target_compile_definitions(faulty_vulkan PRIVATE REAL_LOADER="${PLEX_VULKAN_LOADER}")

stand_in(fake_cuda libcuda.so.1 fake_cuda.cpp fake_cuda_kernels.cpp)
stand_in(fake_cublas libcublas.so.13 fake_cublas.cpp)
target_link_libraries(fake_cublas PUBLIC fake_cuda)

plex_test(driver_fault_test mlrt_driver fake_cuda ${CMAKE_DL_LIBS})
target_compile_definitions(driver_fault_test PRIVATE
  FAULTY_VULKAN="$<TARGET_FILE:faulty_vulkan>" FAKE_CUBLAS="$<TARGET_FILE:fake_cublas>")
add_dependencies(driver_fault_test driver_programs faulty_vulkan fake_cublas)
