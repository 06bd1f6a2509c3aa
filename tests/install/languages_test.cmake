# Installs wefft, moves the installation, and builds the programs of one LANGUAGE against it, with strict flags.

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(build_project source)
  run(${CMAKE_COMMAND} -S ${source} -B ${SCRATCH_DIR}/cmake -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${prefix}
      -DCMAKE_${LANGUAGE}_COMPILER=${COMPILER} ${ARGN})
  run(${CMAKE_COMMAND} --build ${SCRATCH_DIR}/cmake)
endfunction()

function(ask_pkg_config variable)
  execute_process(COMMAND ${PKG_CONFIG} ${ARGN} OUTPUT_VARIABLE words COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(words UNIX_COMMAND "${words}")
  set(${variable} ${words} PARENT_SCOPE)
endfunction()

set(prefix ${SCRATCH_DIR}/moved)
set(examples ${CMAKE_CURRENT_LIST_DIR}/../../examples)
file(REMOVE_RECURSE ${SCRATCH_DIR})
run(${CMAKE_COMMAND} --install ${BUILD_DIR} --config "${CONFIG}" --prefix ${SCRATCH_DIR}/installed)
file(RENAME ${SCRATCH_DIR}/installed ${prefix})

if(LANGUAGE STREQUAL Fortran)
  if(MPI_COMPILER)
    set(with_examples -DEXAMPLE_DIR=${examples}/fortran -DMPI_Fortran_COMPILER=${MPI_COMPILER})
  endif()
  if(COMPILER MATCHES gfortran)
    # An installed offload compiler may default to a GPU that this CUDA no longer knows.
    set(strict "-DCMAKE_Fortran_FLAGS=-std=f2018 -Wall -Wextra -Werror -fcheck=bounds,pointer -foffload=disable")
  endif()
  build_project(${CMAKE_CURRENT_LIST_DIR}/fortran ${with_examples} ${strict})
  return()
endif()

set(ENV{PKG_CONFIG_PATH} ${prefix}/${LIB_DIR}/pkgconfig)
ask_pkg_config(library_folder --variable=libdir wefft)
set(options -std=c99 -pedantic -Wall -Wextra -Wstrict-prototypes -Werror -Wl,-rpath,${library_folder})

ask_pkg_config(flags --cflags --libs wefft)
run(${COMPILER} ${options} ${examples}/c/first_transform.c ${flags} -o ${SCRATCH_DIR}/first_transform)
if(MPI_COMPILER)
  ask_pkg_config(flags --cflags --libs wefft-mpi)
  run(${MPI_COMPILER} ${options} ${examples}/c/plane_wave.c ${flags} -lm -o ${SCRATCH_DIR}/plane_wave)
  build_project(${examples}/c -DMPI_C_COMPILER=${MPI_COMPILER})
endif()
