# The programs find these files relative to themselves, so that they run where there is no compiler.
set(local_flags --iree-hal-local-target-device-backends=llvm-cpu --iree-llvmcpu-target-cpu=generic)
set(cuda_flags --iree-cuda-target=sm_80)
foreach(program kernels.local kernels.vulkan kernels.cuda
    placeholder.vulkan placeholder.cuda mirror.vulkan mirror.cuda)
  cmake_path(GET program STEM source)
  string(REPLACE "${source}." "" target ${program})
  add_custom_command(OUTPUT ${program}
    COMMAND ${PLEX_IREE_COMPILE} ${CMAKE_CURRENT_SOURCE_DIR}/programs/${source}.mlir -o ${program}
      --compile-mode=hal-executable --iree-hal-target-device=${target} ${${target}_flags}
    DEPENDS programs/${source}.mlir
    VERBATIM)
  list(APPEND programs ${program})
endforeach()
add_custom_target(driver_programs DEPENDS ${programs})

plex_test(driver_test mlrt_driver)
target_compile_definitions(driver_test PRIVATE SANITIZERS="${PLEX_SANITIZE}")
add_dependencies(driver_test driver_programs)

add_subdirectory(omitted)
add_dependencies(driver_test driver_omitted_test)

if(MLN_ENABLE_VULKAN AND MLN_ENABLE_CUDA)
  add_subdirectory(faults)
  add_dependencies(driver_test driver_fault_test)
endif()
