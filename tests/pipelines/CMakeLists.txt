add_library(wefft_pipeline_trials STATIC mixing.cpp pipeline_trial.cpp solver_trial.cpp)
target_link_libraries(wefft_pipeline_trials PUBLIC wefft_test_support)
target_compile_options(wefft_pipeline_trials PRIVATE -O0)
set_target_properties(wefft_pipeline_trials PROPERTIES UNITY_BUILD ON)

wefft_add_test_program(pipeline_tests outer_legs_test.cpp planning_test.cpp property_test.cpp ready_made_test.cpp
  running_test.cpp solver_test.cpp undefined_test.cpp)
target_link_libraries(pipeline_tests PRIVATE wefft_pipeline_trials)
if(WEFFT_HAVE_CUDA)
  target_sources(pipeline_tests PRIVATE streams_test.cpp)
  target_link_libraries(pipeline_tests PRIVATE CUDA::cudart_static)
endif()
if(WEFFT_HAVE_CLI)
  target_sources(pipeline_tests PRIVATE commands_test.cpp ../cli/shell.cpp)
  target_link_libraries(pipeline_tests PRIVATE wefft_commands)
  target_compile_definitions(pipeline_tests PRIVATE
    WEFFT_PROGRAM_DIR="$<TARGET_FILE_DIR:wefft_cli>" WEFFT_LAUNCHER_DIR="${PROJECT_SOURCE_DIR}/tests")
  add_dependencies(pipeline_tests wefft_cli)
endif()
wefft_discover_tests(pipeline_tests GPU_SHARDS 6)

if(WEFFT_HAVE_MPI)
  wefft_add_test_program(pipeline_mpi_tests processes_test.cpp ../runtime/mpi/main.cpp ../runtime/mpi/transports.cpp)
  target_link_libraries(pipeline_mpi_tests PRIVATE
    wefft_pipeline_trials wefft_mpi $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
  foreach(device IN ITEMS Cpu Gpu)
    wefft_add_mpi_job(MpiPipelines 4 ${device} "*/${device}" pipeline_mpi_tests)
  endforeach()
endif()
