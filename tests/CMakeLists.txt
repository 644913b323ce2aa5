find_package(GTest REQUIRED)

# The GoogleTest programs, and the helpers that the Python tests run.
add_custom_target(test_programs)
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder} EXCLUDE_FROM_ALL)
  get_directory_property(programs DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  add_dependencies(test_programs ${programs})
endforeach()
