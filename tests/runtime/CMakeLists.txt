plex_test(runtime_test mln_runtime_core Wasmtime::wasmtime Threads::Threads ${CMAKE_DL_LIBS})

# The tests here and in test_mln.py share one application, which the real `synps` builds.
set(app ${CMAKE_CURRENT_BINARY_DIR}/app)
file(GLOB_RECURSE app_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/app app/*)
foreach(name ${app_files})
  configure_file(app/${name} ${app}/${name} COPYONLY)
endforeach()
add_custom_command(OUTPUT ${app}/libanswer.so
  COMMAND ${CMAKE_C_COMPILER} -shared -fPIC -Wl,-soname,libanswer.so
          ${app}/src/answer.c -o ${app}/libanswer.so
  DEPENDS ${app}/src/answer.c
  VERBATIM)
target_sources(runtime_test PRIVATE ${app}/libanswer.so)
target_compile_definitions(runtime_test PRIVATE APP_PATH="${app}/build/app.mln")

add_test(NAME runtime_app COMMAND synps build --project ${app}/synps.toml)
set_tests_properties(runtime_app PROPERTIES FIXTURES_SETUP runtime_app)
set_tests_properties(runtime_test PROPERTIES FIXTURES_REQUIRED runtime_app)
