# The dependencies that come as wheels, which `./dev setup` installs into .venv.

set(PLEX_VENV ${PROJECT_SOURCE_DIR}/.venv CACHE PATH "Virtual environment that holds the wheels")
file(GLOB site_packages ${PLEX_VENV}/lib/python3*/site-packages)
set(PLEX_IREE_COMPILE ${site_packages}/iree/compiler/_mlir_libs/iree-compile)
if(CMAKE_CROSSCOMPILING)
  # `./dev build aarch64` unpacks that machine's Wasmtime and Debian libraries here.
  set(site_packages ${PLEX_VENV}/${CMAKE_SYSTEM_PROCESSOR})
  list(APPEND CMAKE_LIBRARY_PATH ${site_packages}/usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
endif()
set(wasmtime_library ${site_packages}/wasmtime/linux-${CMAKE_SYSTEM_PROCESSOR}/_libwasmtime.so)
if(NOT EXISTS ${PLEX_IREE_COMPILE} OR NOT EXISTS ${wasmtime_library})
  message(FATAL_ERROR "${PLEX_VENV} lacks the IREE compiler or Wasmtime: run ./dev setup")
endif()

# The wheel's library has no SONAME, so it is linked by name from beside the runtime.
configure_file(${wasmtime_library} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libwasmtime.so COPYONLY)
add_library(Wasmtime::wasmtime SHARED IMPORTED)
set_target_properties(Wasmtime::wasmtime PROPERTIES
  IMPORTED_LOCATION ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libwasmtime.so
  IMPORTED_NO_SONAME ON)
