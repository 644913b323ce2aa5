find_package(fmt REQUIRED)

plex_library(mln_compiler SHARED
  PRIVATE mln_sdk asyncrt mlrt_kernels mlrt_graphrt fmt::fmt nlohmann_json::nlohmann_json)
