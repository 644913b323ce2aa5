# The rest of an installation, which works wherever it is moved. Its components:
#
#   runtime            `mln`, Wasmtime, and all of MyelinPackage.cmake
#   tools              `synps`, the Compiler, the SDK, the standard packages and the templates
#   runtime_libraries  Debian's libraries that each of those needs, for an archive or a wheel, which
#   tools_libraries    cannot depend on a package

# The build folder has the same shape, so its files need no other search path.
set_target_properties(mln synps PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/myelin")
set_target_properties(mln_runtime mln_compiler mln_quantizations PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN;$ORIGIN/myelin")

# plex_install_command(<target> <component>): with its completions, where each shell looks.
function(plex_install_command command component)
  install(TARGETS ${command} RUNTIME DESTINATION bin COMPONENT ${component})
  set(shells bash zsh fish)
  set(folders bash-completion/completions zsh/vendor-completions fish/vendor_completions.d)
  set(names ${command} _${command} ${command}.fish)
  foreach(shell folder name IN ZIP_LISTS shells folders names)
    set(script ${PROJECT_BINARY_DIR}/install/${name})
    install(CODE "execute_process(COMMAND [[$<TARGET_FILE:${command}>]] completion ${shell}
                                  OUTPUT_FILE [[${script}]] COMMAND_ERROR_IS_FATAL ANY)"
      COMPONENT ${component})
    install(FILES ${script} DESTINATION share/${folder} COMPONENT ${component})
  endforeach()
endfunction()

# plex_install_library(<name> <component>): one of the system's, under its SONAME.
function(plex_install_library name component)
  find_library(link ${name} REQUIRED NO_CACHE)
  file(REAL_PATH ${link} library)
  string(REGEX MATCH "lib${name}\\.so\\.[0-9]+" soname ${library})
  install(FILES ${library} RENAME ${soname} DESTINATION lib/myelin COMPONENT ${component})
endfunction()

plex_install_command(mln runtime)
install(FILES ${PLEX_WASMTIME_LIBRARY} DESTINATION lib/myelin COMPONENT runtime)
install(FILES SECURITY.md DESTINATION share/doc/myelin COMPONENT runtime)
plex_install_library(sodium runtime_libraries)

plex_install_command(synps tools)
install(TARGETS mln_compiler mln_quantizations LIBRARY DESTINATION lib COMPONENT tools)
plex_install_library(fmt tools_libraries)
plex_install_library(xxhash tools_libraries)

set(share share/synps)
install(FILES src/synps/fetch.py src/synps/list_exports.c src/compiler/onnx/import_onnx.py
  DESTINATION ${share} COMPONENT tools)

set(without_leftovers
  PATTERN build EXCLUDE PATTERN synps.lock EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY packages src/compiler/onnx/onnx_frontend
  DESTINATION ${share} COMPONENT tools ${without_leftovers})
file(GLOB manifests CONFIGURE_DEPENDS examples/*/synps.toml)
list(TRANSFORM manifests REPLACE "/synps.toml$" "" OUTPUT_VARIABLE templates)
install(DIRECTORY ${templates} DESTINATION ${share}/templates COMPONENT tools ${without_leftovers})

set(sdk ${share}/sdk)
install(DIRECTORY include/mln include/mlrt include/syn ${PLEX_JSON_INCLUDE_DIR}/nlohmann
  DESTINATION ${sdk}/include COMPONENT tools)
install(DIRECTORY ${PLEX_SDK_DIR}/lib DESTINATION ${sdk} COMPONENT tools)
install(FILES ${PLEX_SDK_DIR}/guest.sources ${PLEX_SDK_DIR}/provider.sources
  DESTINATION ${sdk} COMPONENT tools)
install(DIRECTORY src/base src/sdk DESTINATION ${sdk}/src COMPONENT tools
  PATTERN CMakeLists.txt EXCLUDE PATTERN lint.flags EXCLUDE)
install(DIRECTORY src/runtime/portable DESTINATION ${sdk}/src/runtime COMPONENT tools)
install(FILES src/mlrt/kernels/arguments.hpp DESTINATION ${sdk}/src/mlrt/kernels COMPONENT tools)
