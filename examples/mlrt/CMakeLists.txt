# A project of its own, which uses MLRT and AsyncRT and nothing of MyeLiN. See docs/mlrt.md.

cmake_minimum_required(VERSION 3.25)
project(overlap LANGUAGES C CXX)

find_package(MLRT 0.1 REQUIRED)
add_executable(overlap main.cpp sort.c)
target_link_libraries(overlap PRIVATE MLRT::graphrt MLRT::asyncrt)

# Only the build needs IREE. The program loads the bytecode.
find_program(IREE_COMPILE iree-compile REQUIRED)
add_custom_command(OUTPUT graph.vmfb
  COMMAND ${IREE_COMPILE} ${PROJECT_SOURCE_DIR}/graph.mlir -o graph.vmfb
    --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu
    --iree-llvmcpu-target-cpu=generic
  DEPENDS graph.mlir
  VERBATIM)
add_custom_target(graph ALL DEPENDS graph.vmfb)
