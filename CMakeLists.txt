cmake_minimum_required(VERSION 3.25)
project(PLeX VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Settings.cmake)
include(cmake/Targets.cmake)
include(cmake/Wheels.cmake)
include(cmake/Staging.cmake)
enable_testing()

# A folder uses only the folders listed before it.
foreach(folder
    src/base
    src/asyncrt
    src/mlrt/core
    src/mlrt/kernels
    src/mlrt/driver
    src/mlrt/graphrt
    src/artifact
    src/runtime
    src/sdk/graph
    src/sdk/guest
    src/sdk/provider
    src/compiler
    src/synps
    tools/mln
    tools/synps
    bench
    tests)
  add_subdirectory(${folder})
endforeach()
