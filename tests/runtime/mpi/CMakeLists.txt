wefft_add_test_program(mpi_tests
  agreement_test.cpp
  callers_nccl.cpp
  communicator_test.cpp
  huge_message_test.cpp
  layouts_test.cpp
  main.cpp
  plan_file_test.cpp
  probe_test.cpp
  same_bits_test.cpp
  stress_test.cpp
  transform_test.cpp
  transport_test.cpp
  transports.cpp)
wefft_add_test_program(failure_job failure_job.cpp transports.cpp)
foreach(program IN ITEMS mpi_tests failure_job)
  target_link_libraries(${program} PRIVATE wefft_mpi)
  if(WEFFT_HAVE_CUDA)
    target_link_libraries(${program} PRIVATE CUDA::cudart_static)
  endif()
endforeach()
if(WEFFT_HAVE_CUDA)
  target_sources(mpi_tests PRIVATE capture_test.cpp)
endif()
if(WEFFT_HAVE_NCCL)
  target_include_directories(mpi_tests SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
endif()

set(launcher ${PROJECT_SOURCE_DIR}/tests/launch)

wefft_add_test_program(failure_tests failure_test.cpp)
file(RELATIVE_PATH relative_launcher ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${launcher})
target_compile_definitions(failure_tests PRIVATE
  WEFFT_RELATIVE_LAUNCHER="${relative_launcher}" WEFFT_MPIEXEC="${MPIEXEC_EXECUTABLE}")
add_dependencies(failure_tests failure_job)
wefft_discover_tests(failure_tests)

# wefft_add_mpi_job(<name> <processes> <Cpu|Gpu> <GoogleTest filter> [<program>])
function(wefft_add_mpi_job name processes device filter)
  set(test ${name}.${processes}Processes/${device})
  set(programs ${ARGN} mpi_tests)
  list(GET programs 0 program)
  add_test(NAME ${test}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/launch ${processes} $<TARGET_FILE:${program}> --gtest_filter=${filter})
  set_tests_properties(${test} PROPERTIES
                       ENVIRONMENT WEFFT_MPIEXEC=${MPIEXEC_EXECUTABLE} SKIP_REGULAR_EXPRESSION "Every test was skipped")
  if(device STREQUAL Gpu)
    # Processes take turns on a GPU, so many jobs at once would starve the other tests. One after another they take
    # longest, so the cost makes ctest begin with them.
    set_tests_properties(${test} PROPERTIES LABELS gpu RESOURCE_LOCK gpu_jobs COST 100)
  endif()
endfunction()

set(suites_with_jobs "SameBits.*:Transports.*:CallersNccl.*:Stress.*:NoFalseAlarm.*:HugeMessage.*:PlanFiles.*")
string(APPEND suites_with_jobs ":OwnLayouts.*:*Probes.*")
foreach(device IN ITEMS Cpu Gpu)
  foreach(processes RANGE 2 4)
    wefft_add_mpi_job(Mpi ${processes} ${device} "*/${device}*-${suites_with_jobs}")
  endforeach()
  wefft_add_mpi_job(MpiTransports 4 ${device} "Transports.*/${device}:CallersNccl.*/${device}")
  wefft_add_mpi_job(MpiStress 4 ${device} "Stress.*/${device}:NoFalseAlarm.*/${device}")
  wefft_add_mpi_job(MpiPlanFiles 4 ${device} "PlanFiles.*/${device}")
  wefft_add_mpi_job(MpiLayouts 4 ${device} "OwnLayouts.*/${device}")
  wefft_add_mpi_job(MpiProbes 4 ${device} "*Probes.*/${device}")
  wefft_add_mpi_job(MpiHugeMessage 2 ${device} "HugeMessage.*/${device}")
endforeach()

# Where four processes take turns on one GPU, each run of 10,000 executions takes minutes.
set_property(TEST MpiStress.4Processes/Gpu APPEND PROPERTY ENVIRONMENT WEFFT_LAUNCH_TIMEOUT=1400 WEFFT_TEST_TIMEOUT=1400)

foreach(processes IN ITEMS 2 3 4 8)
  wefft_add_mpi_job(MpiSameBits ${processes} Gpu "SameBits.*/Gpu*")
endforeach()
# The host's compiler is slow, so on the CPU each number of processes takes one problem.
wefft_add_mpi_job(MpiSameBits 2 Cpu "SameBits.EvenRealSlabs/CpuCufft")
wefft_add_mpi_job(MpiSameBits 3 Cpu "SameBits.UnevenRealPencils/CpuGenerated")
wefft_add_mpi_job(MpiSameBits 4 Cpu "SameBits.UnevenComplexSlabs/Cpu*")
wefft_add_mpi_job(MpiSameBits 8 Cpu "SameBits.EvenComplexPencils/CpuCufft")
