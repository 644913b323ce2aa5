find_package(CLI11 REQUIRED)

plex_folder_sources(sources)
add_executable(mln ${sources})
target_link_libraries(mln PRIVATE mln_runtime CLI11::CLI11 nlohmann_json::nlohmann_json)
