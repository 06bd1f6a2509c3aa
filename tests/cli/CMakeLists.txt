# Tests of the built programs: the command, and the examples.

if(NOT WEFFT_HAVE_CLI)
  return()
endif()

wefft_add_test_program(cli_tests
  cost_model_test.cpp
  cpu_compiler_test.cpp
  doctor_test.cpp
  layouts_command_test.cpp
  machine_file_test.cpp
  nas_ft_test.cpp
  npy_test.cpp
  output_file_test.cpp
  own_outputs_test.cpp
  plan_command_test.cpp
  plan_figure_test.cpp
  plan_file_command_test.cpp
  problem_file_test.cpp
  recorded_programs_test.cpp
  reference_test.cpp
  run_command_test.cpp
  shapes_suite_test.cpp
  shell.cpp
  stored_arrays_test.cpp
  tune_command_test.cpp
  tuning_sweep_test.cpp)
if(WEFFT_HAVE_MPI)
  target_sources(cli_tests PRIVATE bench_command_test.cpp mpi_command_test.cpp stalled_job_test.cpp)
  add_library(write_log MODULE write_log.cpp)
  # The compilers that the command starts load it too, and they have no sanitizers.
  target_link_options(write_log PRIVATE -fno-sanitize=all)
  target_compile_definitions(cli_tests PRIVATE WEFFT_WRITE_LOG="$<TARGET_FILE:write_log>")
  add_dependencies(cli_tests write_log)
endif()
target_link_libraries(cli_tests PRIVATE wefft_commands)
target_compile_definitions(cli_tests PRIVATE
  WEFFT_PROGRAM_DIR="$<TARGET_FILE_DIR:wefft_cli>" WEFFT_LAUNCHER_DIR="${PROJECT_SOURCE_DIR}/tests"
  WEFFT_RECORDED_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/recorded_programs.txt"
  WEFFT_MACHINE_DIR="${PROJECT_SOURCE_DIR}/machines")
add_executable(load_only load_only.cpp)
target_link_libraries(load_only PRIVATE wefft::wefft)
add_dependencies(cli_tests wefft_cli load_only nas_ft)
wefft_discover_tests(cli_tests)
