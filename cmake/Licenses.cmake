# The licences of the others' code that an installation holds, compiled in or as a library.

set(licenses share/doc/myelin/licenses)

# plex_install_licenses(<component> <Debian packages>...). Another distribution keeps them elsewhere,
# and can still build for its own use.
function(plex_install_licenses component)
  foreach(package ${ARGN})
    string(REGEX REPLACE "^lib|3?-dev$" "" name ${package})
    install(FILES /usr/share/doc/${package}/copyright RENAME ${name}.txt
      DESTINATION ${licenses} COMPONENT ${component} OPTIONAL)
  endforeach()
endfunction()

plex_install_licenses(runtime
  libcli11-dev libflatbuffers-dev libfmt-dev libtomlplusplus-dev libvulkan-dev nlohmann-json3-dev)
plex_install_licenses(runtime_libraries libsodium-dev)
plex_install_licenses(tools_libraries libxxhash-dev)
# Those files only refer to this text.
install(FILES /usr/share/common-licenses/Apache-2.0 RENAME Apache-2.0.txt
  DESTINATION ${licenses} COMPONENT runtime OPTIONAL)

# A copy, since pip deletes the environment that it builds in.
configure_file(${PLEX_WASMTIME_LICENSE} install/wasmtime.txt COPYONLY)
install(FILES ${PROJECT_BINARY_DIR}/install/wasmtime.txt DESTINATION ${licenses} COMPONENT runtime)
