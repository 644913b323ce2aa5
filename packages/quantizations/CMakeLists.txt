# The package's graph facet, built once for all projects, and optimized since it encodes whole models.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(mln_quantizations MODULE ${sources})
# Like any package, it sees only the public headers.
target_include_directories(mln_quantizations PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(mln_quantizations PRIVATE $<LINK_ONLY:mln_sdk>)
# The same bytes on every machine, and rounding in one instruction.
target_compile_options(mln_quantizations PRIVATE -ffp-contract=off -fno-math-errno)
