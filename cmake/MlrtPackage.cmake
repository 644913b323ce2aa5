# `find_package(MLRT)`, from the build folder or after `cmake --install --component mlrt`. Both get
# the same config file, beside a list of targets that knows where the libraries and headers are.

include(CMakePackageConfigHelpers)

set(libraries mln_base asyncrt mlrt_core mlrt_driver mlrt_graphrt)
foreach(library ${libraries})
  string(REGEX REPLACE "^(mln|mlrt)_" "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${library} INTERFACE cxx_std_20)
endforeach()

set(package lib/cmake/MLRT)
set(config ${PROJECT_BINARY_DIR}/${package}/MLRTConfig.cmake)
set(version ${PROJECT_BINARY_DIR}/${package}/MLRTConfigVersion.cmake)
configure_file(${CMAKE_CURRENT_LIST_DIR}/MLRTConfig.cmake ${config} COPYONLY)
write_basic_package_version_file(${version} COMPATIBILITY SameMajorVersion)

install(TARGETS ${libraries} EXPORT MLRT
  ARCHIVE DESTINATION lib COMPONENT mlrt
  INCLUDES DESTINATION include)
export(EXPORT MLRT NAMESPACE MLRT:: FILE ${PROJECT_BINARY_DIR}/${package}/MLRTTargets.cmake)
install(EXPORT MLRT NAMESPACE MLRT:: FILE MLRTTargets.cmake DESTINATION ${package} COMPONENT mlrt)
install(FILES ${config} ${version} DESTINATION ${package} COMPONENT mlrt)
install(DIRECTORY include/asyncrt include/mlrt DESTINATION include COMPONENT mlrt)
install(FILES include/mln/dtype.hpp include/mln/error.hpp include/mln/message.hpp
  DESTINATION include/mln COMPONENT mlrt)
