# The dependencies that come as wheels. `./dev setup` installs them into .venv. Under pip, which sets
# SKBUILD, the build's environment has Wasmtime alone: IREE is needed only once `synps` runs.

if(SKBUILD)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.metadata as m; print(m.distribution('wasmtime').locate_file(''))"
    OUTPUT_VARIABLE site_packages OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
else()
  set(PLEX_VENV ${PROJECT_SOURCE_DIR}/.venv CACHE PATH "Virtual environment that holds the wheels")
  file(GLOB site_packages ${PLEX_VENV}/lib/python3*/site-packages)
  set(PLEX_IREE_COMPILE ${site_packages}/iree/compiler/_mlir_libs/iree-compile)
  if(NOT EXISTS ${PLEX_IREE_COMPILE})
    message(FATAL_ERROR "${PLEX_VENV} lacks the IREE compiler: run ./dev setup")
  endif()
endif()
if(CMAKE_CROSSCOMPILING)
  # `./dev build aarch64` unpacks that machine's Wasmtime and Debian libraries here.
  set(site_packages ${PLEX_VENV}/${CMAKE_SYSTEM_PROCESSOR})
  list(APPEND CMAKE_LIBRARY_PATH ${site_packages}/usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
endif()
set(wasmtime_library ${site_packages}/wasmtime/linux-${CMAKE_SYSTEM_PROCESSOR}/_libwasmtime.so)
if(NOT EXISTS ${wasmtime_library})
  message(FATAL_ERROR "${site_packages} lacks Wasmtime: run ./dev setup")
endif()
file(GLOB PLEX_WASMTIME_LICENSE ${site_packages}/wasmtime-*.dist-info/licenses/LICENSE)

# The wheel's library has no SONAME, so it is linked by name. It has a folder of its own, where it
# cannot collide with a system's Wasmtime.
set(PLEX_WASMTIME_LIBRARY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/myelin/libwasmtime.so)
configure_file(${wasmtime_library} ${PLEX_WASMTIME_LIBRARY} COPYONLY)
add_library(Wasmtime::wasmtime SHARED IMPORTED)
set_target_properties(Wasmtime::wasmtime PROPERTIES
  IMPORTED_LOCATION ${PLEX_WASMTIME_LIBRARY}
  IMPORTED_NO_SONAME ON)
