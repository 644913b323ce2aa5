plex_test(base_test mln_base nlohmann_json::nlohmann_json)
