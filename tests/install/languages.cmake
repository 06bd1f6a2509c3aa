# Registers the programs in C and Fortran: one test builds those of a language, and the others run them.

# `wrapper` is MPI's compiler for that language, which is sought beside the one for C++.
function(wefft_add_language language compiler wrapper)
  if(WEFFT_HAVE_MPI)
    cmake_path(GET MPI_CXX_COMPILER PARENT_PATH mpi_folder)
    find_program(WEFFT_TEST_MPI_${language} ${wrapper} HINTS ${mpi_folder})
  else()
    set(WEFFT_TEST_MPI_${language} "")
  endif()
  set(has_mpi ${WEFFT_TEST_MPI_${language}} PARENT_SCOPE)
  add_test(NAME Install.${language}.Builds
           COMMAND ${CMAKE_COMMAND}
                   -DLANGUAGE=${language}
                   -DBUILD_DIR=${PROJECT_BINARY_DIR}
                   -DCONFIG=$<CONFIG>
                   -DSCRATCH_DIR=${CMAKE_CURRENT_BINARY_DIR}/${language}-scratch
                   -DGENERATOR=${CMAKE_GENERATOR}
                   -DCOMPILER=${compiler}
                   -DMPI_COMPILER=${WEFFT_TEST_MPI_${language}}
                   -DPKG_CONFIG=${PKG_CONFIG_EXECUTABLE}
                   -DLIB_DIR=${CMAKE_INSTALL_LIBDIR}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/languages_test.cmake)
  set_tests_properties(Install.${language}.Builds PROPERTIES FIXTURES_SETUP ${language}_programs TIMEOUT 300)
endfunction()

# wefft_add_run(<language> <name> <processes, or 0 for no MPI> <program> [<argument>...])
function(wefft_add_run language name processes program)
  set(test Install.${language}.${name})
  if(processes GREATER 0)
    set(launch ${PROJECT_SOURCE_DIR}/tests/launch ${processes})
  endif()
  add_test(NAME ${test} COMMAND ${launch} ${CMAKE_CURRENT_BINARY_DIR}/${language}-scratch/${program} ${ARGN})
  set_tests_properties(${test} PROPERTIES
                       FIXTURES_REQUIRED ${language}_programs TIMEOUT 300
                       ENVIRONMENT "WEFFT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;MPIEXEC=${MPIEXEC_EXECUTABLE}")
  if(name MATCHES Gpu)
    set_tests_properties(${test} PROPERTIES LABELS gpu RESOURCE_LOCK gpu_jobs
                                            SKIP_REGULAR_EXPRESSION "no usable GPU|has no CUDA")
  endif()
endfunction()

if(WEFFT_HAVE_C_TESTS)
  wefft_add_language(C ${WEFFT_TEST_CC} mpicc)
  wefft_add_run(C FirstTransform 0 first_transform)
  set_tests_properties(Install.C.FirstTransform PROPERTIES PASS_REGULAR_EXPRESSION "is -4\\+4i")
  if(has_mpi)
    wefft_add_run(C PlaneWave/Cpu 2 plane_wave cpu)
    wefft_add_run(C PlaneWave/Gpu 2 plane_wave gpu)
  endif()
endif()

if(WEFFT_HAVE_FORTRAN_TESTS)
  wefft_add_language(Fortran ${WEFFT_TEST_FC} mpifort)
  wefft_add_run(Fortran Module 0 cmake/module_test)
  if(has_mpi)
    wefft_add_run(Fortran Derivative/Cpu 2 cmake/examples/derivative cpu)
    wefft_add_run(Fortran Derivative/Gpu 2 cmake/examples/derivative gpu)
    wefft_add_run(Fortran OpenAcc 2 cmake/examples/diffusion_openacc)
  endif()
endif()
