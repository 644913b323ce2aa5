# What a host builds with: the libraries, their headers, `find_package(MyeLiN)` and pkg-config files.

include(CMakePackageConfigHelpers)

add_library(mln_package INTERFACE)
target_link_libraries(mln_package INTERFACE mln_runtime)

# plex_publish(<name> <library file's name> <description>)
function(plex_publish name library description)
  set_target_properties(mln_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(mln_${name} INTERFACE cxx_std_20)
  install(TARGETS mln_${name} EXPORT MyeLiN
    LIBRARY DESTINATION lib COMPONENT runtime
    INCLUDES DESTINATION include)
  configure_file(cmake/myelin.pc.in install/myelin-${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/install/myelin-${name}.pc
    DESTINATION lib/pkgconfig COMPONENT runtime)
endfunction()
plex_publish(runtime mln_runtime "Runs .mln applications")
plex_publish(package mln_runtime "Reads and writes .mln files")
plex_publish(sdk mln_sdk "Defines graphs for .mln applications")

set(package lib/cmake/MyeLiN)
set(version ${PROJECT_BINARY_DIR}/install/MyeLiNConfigVersion.cmake)
write_basic_package_version_file(${version} COMPATIBILITY SameMajorVersion)
install(EXPORT MyeLiN NAMESPACE MyeLiN:: FILE MyeLiNTargets.cmake
  DESTINATION ${package} COMPONENT runtime)
install(FILES cmake/MyeLiNConfig.cmake ${version} DESTINATION ${package} COMPONENT runtime)

install(DIRECTORY include/mln include/syn DESTINATION include COMPONENT runtime)
install(FILES include/mlrt/host_call.h include/mlrt/host_call.hpp
  DESTINATION include/mlrt COMPONENT runtime)
