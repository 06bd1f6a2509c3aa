wefft_add_test_program(host_tests host_trial.cpp planning_test.cpp property_test.cpp running_test.cpp
  slice_mover_test.cpp)
target_link_libraries(host_tests PRIVATE wefft_pipeline_trials)
if(WEFFT_HAVE_CLI)
  target_sources(host_tests PRIVATE commands_test.cpp ../cli/shell.cpp)
  target_link_libraries(host_tests PRIVATE wefft_commands)
  target_compile_definitions(host_tests PRIVATE
    WEFFT_PROGRAM_DIR="$<TARGET_FILE_DIR:wefft_cli>" WEFFT_LAUNCHER_DIR="${PROJECT_SOURCE_DIR}/tests")
  add_dependencies(host_tests wefft_cli)
endif()
wefft_discover_tests(host_tests GPU_SHARDS 2)
