# Defines the static libraries MLRT::asyncrt, MLRT::core, MLRT::driver and MLRT::graphrt. Each
# brings those before it, and C++20.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/MLRTTargets.cmake)
