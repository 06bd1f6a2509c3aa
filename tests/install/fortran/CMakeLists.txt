# The modules' own test, which needs no MPI, and with it the examples, so that the modules are compiled once.
cmake_minimum_required(VERSION 3.25)
project(module_test LANGUAGES Fortran)

find_package(wefft 0.2 REQUIRED COMPONENTS fortran)
add_executable(module_test module_test.f90)
target_link_libraries(module_test PRIVATE wefft::fortran)
if(EXAMPLE_DIR)
  add_subdirectory(${EXAMPLE_DIR} examples)
endif()
