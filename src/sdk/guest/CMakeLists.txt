# The library that orchestration links. A guest is built with clang 19, as:
#
#   compile  --target=wasm32-wasi -std=c++23 -fno-exceptions -msimd128 -mbulk-memory
#            -mnontrapping-fptoint -I<sdk>/include
#   link     --target=wasm32-wasi -fno-exceptions -mexec-model=reactor
#            -Wl,--stack-first -Wl,-z,stack-size=1048576 -Wl,--strip-debug
#            <objects> <sdk>/lib/wasm32-wasi/libmln_sdk_guest.a
#
# With the stack first, running out of it traps instead of overwriting data. `--strip-debug` keeps
# the function names that a trap reports; `--strip-all` would not.

find_program(PLEX_WASM_COMPILER clang++-19 REQUIRED)

file(GLOB hosted_sources CONFIGURE_DEPENDS hosted/*.cpp ${PROJECT_SOURCE_DIR}/src/runtime/portable/*.cpp)
set(hosted_sources ${hosted_sources} ${PLEX_PORTABLE_BASE_SOURCES} ${PROJECT_SOURCE_DIR}/src/base/warning.cpp)
set(PLEX_HOSTED_SOURCES ${hosted_sources} PARENT_SCOPE)
file(GLOB guest_sources CONFIGURE_DEPENDS *.cpp)

set(flags --target=wasm32-wasi -std=c++20 -O2 -DNDEBUG -fno-exceptions -msimd128 -mbulk-memory
  -mnontrapping-fptoint -Wall -Wextra -Wshadow -Wno-missing-field-initializers
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src)
if(CMAKE_COMPILE_WARNING_AS_ERROR)
  list(APPEND flags -Werror)
endif()

plex_stage_sources(guest ${guest_sources} ${hosted_sources} ${PLEX_PORTABLE_GRAPH_SOURCES})

# A CMake project has one C++ compiler, and it is the host's.
foreach(source ${guest_sources} ${hosted_sources} ${PLEX_PORTABLE_GRAPH_SOURCES})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${source})
  string(MAKE_C_IDENTIFIER ${name} object)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${object}.o)
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${PLEX_WASM_COMPILER} ${flags}
            -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMENT "Building Wasm object for ${name}"
    VERBATIM)
  list(APPEND objects ${object})
endforeach()

set(archive ${PLEX_SDK_DIR}/lib/wasm32-wasi/libmln_sdk_guest.a)
file(MAKE_DIRECTORY ${PLEX_SDK_DIR}/lib/wasm32-wasi)
add_custom_command(OUTPUT ${archive}
  COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
  # With no index: the Wasm linker needs none, and GNU ar cannot make one.
  COMMAND ${CMAKE_AR} rcSD ${archive} ${objects}
  DEPENDS ${objects}
  VERBATIM)
add_custom_target(mln_sdk_guest ALL DEPENDS ${archive})
