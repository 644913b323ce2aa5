cmake_minimum_required(VERSION 3.25)
project(PLeX VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Settings.cmake)
include(cmake/Targets.cmake)
include(cmake/Wheels.cmake)

# A folder uses only the folders listed before it. First the deployment half.
foreach(folder
    src/base
    src/asyncrt
    src/mlrt/core
    src/mlrt/kernels
    src/mlrt/driver
    src/mlrt/graphrt
    src/artifact
    src/runtime
    src/cases
    src/completion
    tools/mln)
  add_subdirectory(${folder})
endforeach()
include(cmake/MlrtPackage.cmake)
if(CMAKE_CROSSCOMPILING)
  include(cmake/CrossTests.cmake)
  return()
endif()

include(cmake/Staging.cmake)
foreach(folder
    src/sdk/graph
    src/sdk/guest
    src/sdk/provider
    packages/quantizations
    src/compiler
    src/synps
    tools/synps)
  add_subdirectory(${folder})
endforeach()
include(cmake/MyelinPackage.cmake)
include(cmake/Install.cmake)
include(cmake/Licenses.cmake)
include(cmake/Archives.cmake)

if(NOT SKBUILD)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
