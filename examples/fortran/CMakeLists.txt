# A project of its own, which uses an installed wefft.
cmake_minimum_required(VERSION 3.25)
project(fortran_examples LANGUAGES Fortran)

find_package(wefft 0.2 REQUIRED COMPONENTS fortran mpi)
add_executable(derivative derivative.f90)
target_link_libraries(derivative PRIVATE wefft::fortran)

find_package(OpenACC QUIET)
if(TARGET OpenACC::OpenACC_Fortran)
  add_executable(diffusion_openacc diffusion_openacc.f90)
  target_link_libraries(diffusion_openacc PRIVATE wefft::fortran OpenACC::OpenACC_Fortran)
  target_link_options(diffusion_openacc PRIVATE ${OpenACC_Fortran_OPTIONS})
endif()
