# Defines three targets, each with the headers and C++20:
#
#   MyeLiN::runtime  <mln/runtime/runtime.hpp> and <mln/c/runtime.h>, to run an artifact
#   MyeLiN::package  <mln/package.hpp>, to read or write one
#   MyeLiN::sdk      <mln/sdk/module.hpp> and the operations, to define a graph

include(${CMAKE_CURRENT_LIST_DIR}/MyeLiNTargets.cmake)
