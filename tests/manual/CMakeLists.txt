if(NOT (WEFFT_HAVE_CLI AND WEFFT_HAVE_CPU AND WEFFT_HAVE_MPI AND WEFFT_HAVE_CUDA))
  return()
endif()

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1 WEFFT_BUILD_DIR=${PROJECT_BINARY_DIR}
                WEFFT_MPIEXEC=${MPIEXEC_EXECUTABLE} WEFFT_MPICXX=${MPI_CXX_COMPILER}
                WEFFT_MPI_LIBRARY=$<TARGET_FILE:wefft_mpi>)
foreach(part IN ITEMS blocks python cpp programs files commands links)
  add_test(NAME Manual.${part}
           COMMAND ${Python_EXECUTABLE} -m pytest -q -k _${part} ${CMAKE_CURRENT_SOURCE_DIR}/test_manual.py)
  set_tests_properties(Manual.${part} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
add_test(NAME Manual.plot COMMAND ${Python_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_plot.py)
set_tests_properties(Manual.plot PROPERTIES ENVIRONMENT "${environment}")
