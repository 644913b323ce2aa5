find_library(PLEX_XXHASH_LIBRARY xxhash REQUIRED)

plex_library(synps_library STATIC
  PUBLIC mln_base
  PRIVATE asyncrt completion mln_runtime_core mln_cases nlohmann_json::nlohmann_json
          ${PLEX_XXHASH_LIBRARY} ${CMAKE_DL_LIBS})
set(pins ${PROJECT_SOURCE_DIR}/requirements/build.in)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pins})
file(STRINGS ${pins} iree_pin REGEX "^iree-base-compiler==")
string(REGEX REPLACE ".*==" "" iree_version ${iree_pin})
set_source_files_properties(prerequisites.cpp PROPERTIES
  COMPILE_DEFINITIONS IREE_VERSION="${iree_version}")
set_source_files_properties(commands/commands.cpp PROPERTIES
  COMPILE_DEFINITIONS SYNPS_VERSION="${PROJECT_VERSION}")
set_source_files_properties(steps/backends.cpp PROPERTIES COMPILE_DEFINITIONS
  "SYN_ENABLE_VULKAN=$<BOOL:${SYN_ENABLE_VULKAN}>;SYN_ENABLE_CUDA=$<BOOL:${SYN_ENABLE_CUDA}>")
# It spends its time waiting for other programs, so optimizing it would only slow its own build.
target_compile_options(synps_library PRIVATE -O0)
# Except these, which are most of a build with nothing to do.
set_source_files_properties(dag/cache.cpp dag/fingerprint.cpp PROPERTIES COMPILE_OPTIONS -O2)

foreach(name fetch.py list_exports.c)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${PLEX_SHARE_DIR}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${PLEX_SHARE_DIR}/templates SYMBOLIC)
