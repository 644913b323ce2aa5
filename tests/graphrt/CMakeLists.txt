set(module ${CMAKE_CURRENT_BINARY_DIR}/primitives.vmfb)
add_custom_command(OUTPUT ${module}
  COMMAND ${PLEX_IREE_COMPILE} ${CMAKE_CURRENT_SOURCE_DIR}/programs/primitives.mlir -o ${module}
    --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu
    --iree-llvmcpu-target-cpu=generic --iree-opt-const-expr-hoisting=false
  DEPENDS programs/primitives.mlir
  VERBATIM)

plex_test(graphrt_test mlrt_graphrt ${CMAKE_DL_LIBS})
target_sources(graphrt_test PRIVATE ${module})
target_compile_definitions(graphrt_test PRIVATE PRIMITIVES_MODULE="${module}")

function(compile_host_primitives target)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/host_primitives_${target}.vmfb)
  add_custom_command(OUTPUT ${output}
    COMMAND ${PLEX_IREE_COMPILE} ${CMAKE_CURRENT_SOURCE_DIR}/programs/host_primitives.mlir
      -o ${output} --iree-hal-target-device=${target} --iree-input-demote-i64-to-i32=false ${ARGN}
    DEPENDS programs/host_primitives.mlir
    VERBATIM)
  target_sources(graphrt_test PRIVATE ${output})
endfunction()
compile_host_primitives(local
  --iree-hal-local-target-device-backends=llvm-cpu --iree-llvmcpu-target-cpu=generic)
compile_host_primitives(vulkan)
set_source_files_properties(host_primitives_test.cpp PROPERTIES
  COMPILE_DEFINITIONS MODULES_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

add_executable(graphrt_runner runner.cpp)
set_target_properties(graphrt_runner PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(graphrt_runner PRIVATE mlrt_graphrt)
