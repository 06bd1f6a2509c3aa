# Installs wefft, moves the installation, and builds and runs the project in consumer/ against it.

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(build_consumer folder)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${folder} -G ${GENERATOR}
      -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${prefix} ${ARGN})
  run(${CMAKE_COMMAND} --build ${folder})
endfunction()

set(prefix "${SCRATCH_DIR}/moved")
file(REMOVE_RECURSE ${SCRATCH_DIR})
run(${CMAKE_COMMAND} --install ${BUILD_DIR} --config "${CONFIG}" --prefix ${SCRATCH_DIR}/installed)
file(RENAME ${SCRATCH_DIR}/installed ${prefix})

if(PROGRAM)
  run(${prefix}/${PROGRAM} plan --shape 8x8x8 --ranks 2)
endif()

build_consumer(${SCRATCH_DIR}/without-mpi -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)
run(${SCRATCH_DIR}/without-mpi/consumer)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${SCRATCH_DIR}/without-mpi/consumer RESOLVED_DEPENDENCIES_VAR libraries)
list(FILTER libraries INCLUDE REGEX "/lib(mpi|cuda|cufft|nvrtc|nccl)[^/]*$")
if(libraries)
  message(FATAL_ERROR "A program that uses neither MPI nor a GPU cannot start without ${libraries}")
endif()

if(MPI_COMPILER)
  build_consumer(${SCRATCH_DIR}/with-mpi -DUSE_MPI=ON -DMPI_CXX_COMPILER=${MPI_COMPILER})
  run(${CMAKE_CURRENT_LIST_DIR}/../launch 2 ${SCRATCH_DIR}/with-mpi/consumer)
endif()
