plex_test(configuration_test mln_runtime_core Threads::Threads)

# The real `synps` builds `app/`. The limit on Wasm memory is tried on the Runtime tests' application.
set(app ${CMAKE_CURRENT_BINARY_DIR}/app)
foreach(name synps.toml src/graphs.cpp src/paced.cpp)
  configure_file(app/${name} ${app}/${name} COPYONLY)
endforeach()
target_compile_definitions(configuration_test PRIVATE
  PACED_APP_PATH="${app}/build/paced.mln"
  WASM_APP_PATH="${PROJECT_BINARY_DIR}/tests/runtime/app/build/app.mln")

add_test(NAME paced_app COMMAND synps build --project ${app}/synps.toml)
set_tests_properties(paced_app PROPERTIES FIXTURES_SETUP paced_app)
set_tests_properties(configuration_test PROPERTIES FIXTURES_REQUIRED "paced_app;runtime_app")
