# Only the header-only part of FlatBuffers is used.
find_path(PLEX_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)

plex_library(mlrt_driver STATIC PUBLIC mlrt_core PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(mlrt_driver SYSTEM PRIVATE ${PLEX_FLATBUFFERS_INCLUDE_DIR})

foreach(folder vulkan cuda)
  string(TOUPPER MLN_ENABLE_${folder} option)
  if(${option})
    set_property(SOURCE registry.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${option})
  else()
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    set_source_files_properties(${sources} PROPERTIES HEADER_FILE_ONLY ON)
  endif()
endforeach()

if(MLN_ENABLE_VULKAN)
  # The headers alone: the loader is opened when a device is asked for.
  find_path(PLEX_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
  target_include_directories(mlrt_driver SYSTEM PRIVATE ${PLEX_VULKAN_INCLUDE_DIR})
endif()
