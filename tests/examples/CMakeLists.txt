if(NOT WEFFT_HAVE_CLANG)
  return()
endif()

wefft_add_test_program(example_tests ../cli/shell.cpp pipeline_examples_test.cpp)
target_compile_definitions(example_tests PRIVATE
  WEFFT_PROGRAM_DIR="$<TARGET_FILE_DIR:silicon>" WEFFT_LAUNCHER_DIR="${PROJECT_SOURCE_DIR}/tests")
add_dependencies(example_tests navier_stokes particle_mesh_ewald poisson_channel poisson_periodic silicon)
wefft_discover_tests(example_tests)
