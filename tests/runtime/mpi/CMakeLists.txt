wefft_add_test_program(mpi_tests agreement_test.cpp communicator_test.cpp main.cpp transform_test.cpp)
target_link_libraries(mpi_tests PRIVATE wefft_mpi)
if(WEFFT_HAVE_CUDA)
  target_sources(mpi_tests PRIVATE capture_test.cpp)
  target_link_libraries(mpi_tests PRIVATE CUDA::cudart_static)
endif()

set(filter_Cpu "-*Gpu*")
set(filter_Gpu "*Gpu*")
foreach(processes RANGE 2 4)
  foreach(device IN ITEMS Cpu Gpu)
    set(name Mpi.${processes}Processes/${device})
    add_test(NAME ${name}
             COMMAND ${PROJECT_SOURCE_DIR}/tests/launch ${processes} $<TARGET_FILE:mpi_tests>
                     --gtest_filter=${filter_${device}})
    set_tests_properties(${name} PROPERTIES
                         ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE} SKIP_REGULAR_EXPRESSION "Every test was skipped")
  endforeach()
  set_tests_properties(Mpi.${processes}Processes/Gpu PROPERTIES LABELS gpu)
endforeach()
