# All but the flags and main, so that tests can link it.
add_library(wefft_commands STATIC
  array_picture.cpp
  bench_command.cpp
  block_runs.cpp
  bound_ports.cpp
  check_command.cpp
  compile_command.cpp
  doctor_command.cpp
  emit_command.cpp
  file.cpp
  file_problem.cpp
  host_transform.cpp
  job.cpp
  markup.cpp
  measured_machine.cpp
  mode_order.cpp
  npy_blocks.cpp
  npy_header.cpp
  output_file.cpp
  own_outputs.cpp
  plan_command.cpp
  plan_contents.cpp
  plan_figure.cpp
  progress_bar.cpp
  reference.cpp
  request.cpp
  run_command.cpp
  run_files.cpp
  streamed_run.cpp
  streaming.cpp
  sweep.cpp
  sweep_file.cpp
  sweep_plots.cpp
  sweep_report.cpp
  sweep_results.cpp
  tune_command.cpp
  tuning_progress.cpp
  tuning_record.cpp
  tuning_run.cpp
  typed_bindings.cpp)
target_link_libraries(wefft_commands PUBLIC wefft_core PRIVATE wefft_bench)
wefft_build_as_unit(wefft_commands)
if(WEFFT_HAVE_MPI)
  target_link_libraries(wefft_commands PRIVATE wefft::mpi)
endif()

add_executable(wefft_cli command_line.cpp main.cpp)
add_executable(wefft::cli ALIAS wefft_cli)
set_target_properties(wefft_cli PROPERTIES OUTPUT_NAME wefft EXPORT_NAME cli)
target_link_libraries(wefft_cli PRIVATE wefft_commands CLI11::CLI11)
# It only parses flags, and optimising CLI11 takes as long as the rest of the command.
target_compile_options(wefft_cli PRIVATE -O0)
