# All but the flags and main, so that tests can link it.
add_library(wefft_commands STATIC
  commands/bench_command.cpp
  commands/check_command.cpp
  commands/compile_command.cpp
  commands/doctor_command.cpp
  commands/emit_command.cpp
  commands/plan_command.cpp
  commands/run_command.cpp
  commands/tune_command.cpp
  commands/tuning_sweep.cpp
  job/job.cpp
  job/mapped_file.cpp
  job/output_file.cpp
  job/progress_bar.cpp
  machine/diagnosis.cpp
  machine/link_meter.cpp
  machine/measured_machine.cpp
  npy/conversion.cpp
  reports/array_picture.cpp
  reports/plan_contents.cpp
  reports/plan_figure.cpp
  reports/svg.cpp
  reports/text_width.cpp
  reports/tuning_sweep_plots.cpp
  reports/tuning_sweep_report.cpp
  request/own_outputs.cpp
  request/request.cpp
  request/streaming.cpp
  run/file_problem.cpp
  run/host_transform.cpp
  run/mode_lists.cpp
  run/reference.cpp
  run/run_on_ranks.cpp
  run/streamed_run.cpp
  run/typed_bindings.cpp
  tune/tuning_record.cpp
  tune/tuning_run.cpp
  tune/tuning_sweep_file.cpp
  tune/tuning_sweep_results.cpp)
target_link_libraries(wefft_commands PUBLIC wefft_inspect PRIVATE wefft_bench)
wefft_build_as_unit(wefft_commands)
# It waits for files and GPUs, and more optimisation would take half as long again to compile.
target_compile_options(wefft_commands PRIVATE $<$<CONFIG:Release>:-O1>)
if(WEFFT_HAVE_MPI)
  target_link_libraries(wefft_commands PRIVATE wefft::mpi)
endif()

add_executable(wefft_cli flags.cpp main.cpp)
add_executable(wefft::cli ALIAS wefft_cli)
set_target_properties(wefft_cli PROPERTIES OUTPUT_NAME wefft EXPORT_NAME cli)
target_link_libraries(wefft_cli PRIVATE wefft_commands CLI11::CLI11)
# It only parses flags, and optimising CLI11 takes as long as the rest of the command.
target_compile_options(wefft_cli PRIVATE -O0)
