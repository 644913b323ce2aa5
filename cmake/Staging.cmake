# Links what `synps` needs at run time into the build folder, where it looks relative to itself.
# Install.cmake copies the same files.

file(MAKE_DIRECTORY ${PLEX_SDK_DIR}/include ${PLEX_SDK_DIR}/lib ${PLEX_LIBEXEC_DIR})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/mln ${PLEX_SDK_DIR}/include/mln SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/syn ${PLEX_SDK_DIR}/include/syn SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/packages ${PLEX_SHARE_DIR}/packages SYMBOLIC)
if(NOT SKBUILD)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
  file(CREATE_LINK ${PLEX_VENV} ${PLEX_LIBEXEC_DIR}/venv SYMBOLIC)
endif()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/compiler/onnx/import_onnx.py
     ${PLEX_SHARE_DIR}/import_onnx.py SYMBOLIC)

# For a toolchain that the SDK's libraries do not suit, `synps` builds them from their sources.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src ${PLEX_SDK_DIR}/src SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/mlrt ${PLEX_SDK_DIR}/include/mlrt SYMBOLIC)

# plex_stage_sources(<library> <sources>...): lists those below src/, one a line.
function(plex_stage_sources library)
  set(lines "")
  foreach(source ${ARGN})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${source})
    string(APPEND lines "${name}\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PLEX_SDK_DIR}/${library}.sources CONTENT "${lines}" @ONLY)
endfunction()

# A Wasm toolchain does not search the host's headers, and packages read JSON in every domain.
find_path(PLEX_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
file(CREATE_LINK ${PLEX_JSON_INCLUDE_DIR}/nlohmann ${PLEX_SDK_DIR}/include/nlohmann SYMBOLIC)
