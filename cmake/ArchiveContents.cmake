# `cpack` reads this once for each generator. The list has a build folder, a project, a component and
# a subfolder for each thing to install.

list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 1 project)
set(CPACK_INSTALL_CMAKE_PROJECTS ${project} runtime /)
if(CPACK_GENERATOR STREQUAL "TGZ")
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${project} runtime_libraries /)
endif()
