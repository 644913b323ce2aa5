# The library that native providers link. A provider is built as:
#
#   compile  -std=c++23 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -I<sdk>/include
#   link     -shared -Wl,-z,defs -Wl,-Bsymbolic
#            <objects> <sdk>/lib/libmln_sdk_provider.a <its own libraries>
#
# It does not link the Runtime: only the C types of <mln/sdk/native/abi.h> pass between them. Do not
# add `--exclude-libs`, which would hide `mln_native_module`. A bundled library needs a SONAME.

# Packages link this with their own toolchain, which knows nothing of our sanitizers.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX "sanitize")
  set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

plex_library(mln_sdk_provider STATIC)
target_sources(mln_sdk_provider PRIVATE ${PLEX_HOSTED_SOURCES} ${PROJECT_SOURCE_DIR}/src/base/raise.cpp
  ${PROJECT_SOURCE_DIR}/src/sdk/graph/modules.cpp)
set_target_properties(mln_sdk_provider PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${PLEX_SDK_DIR}/lib
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
get_target_property(sources mln_sdk_provider SOURCES)
plex_stage_sources(provider ${sources})
