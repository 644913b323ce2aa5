if(PLEX_SANITIZE STREQUAL "thread")
  add_custom_target(fault_host)  # ThreadSanitizer's `operator new` cannot be replaced.
  return()
endif()

# The Runtime is linked in, so that the linker can put the host's functions between it and the C
# library. Other libraries, which may abort if a call fails, still reach the real ones.
file(GLOB sources CONFIGURE_DEPENDS host/*.cpp)
add_executable(fault_host ${sources})
target_include_directories(fault_host PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fault_host PRIVATE
  mln_runtime_core Wasmtime::wasmtime Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(fault_host PRIVATE -O0)
set_target_properties(fault_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foreach(function
    aligned_alloc malloc mmap munmap pthread_create pthread_join
    dlerror dlopen fcntl flock fstat fsync getrandom lstat memfd_create open pread pwrite read
    rename stat)
  target_link_options(fault_host PRIVATE LINKER:--wrap=${function})
endforeach()
