find_package(CLI11 REQUIRED)
# Debian's CMake package of fmt is for the host alone, while its headers suit a cross build too.
find_path(PLEX_FMT_INCLUDE_DIR fmt/format.h REQUIRED)

plex_folder_sources(sources)
add_executable(mln ${sources})
target_include_directories(mln SYSTEM PRIVATE ${PLEX_FMT_INCLUDE_DIR})
target_compile_definitions(mln PRIVATE FMT_HEADER_ONLY=1)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS MLN_VERSION="${PROJECT_VERSION}")
# The Runtime comes first, so that the static libraries add only what it does not export.
target_link_libraries(mln PRIVATE
  mln_runtime mln_cases completion CLI11::CLI11 nlohmann_json::nlohmann_json)
