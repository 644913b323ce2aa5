# Language level, warnings, sanitizers and where the outputs land.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build folder has the shape of an installation, so that the commands find everything
# relative to themselves.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(PLEX_SHARE_DIR ${PROJECT_BINARY_DIR}/share/synps)
set(PLEX_SDK_DIR ${PLEX_SHARE_DIR}/sdk)
set(PLEX_LIBEXEC_DIR ${PROJECT_BINARY_DIR}/libexec/synps)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)

option(SYN_ENABLE_VULKAN "Compile graphs for Vulkan" OFF)
option(SYN_ENABLE_CUDA "Compile graphs for CUDA" OFF)
option(MLN_ENABLE_VULKAN "Build the Vulkan driver and its kernels" OFF)
option(MLN_ENABLE_CUDA "Build the CUDA driver and its kernels" OFF)

set(PLEX_SANITIZE "" CACHE STRING "Sanitizers to build with, as given to -fsanitize=")
if(PLEX_SANITIZE)
  add_compile_options(-fsanitize=${PLEX_SANITIZE} -fno-sanitize-recover=all -O1 -gline-tables-only)
  add_link_options(-fsanitize=${PLEX_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
