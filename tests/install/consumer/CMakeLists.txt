# A project as a user of the installed package would write it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

option(USE_MPI "Run one rank in each process" OFF)

add_executable(consumer main.cpp)
if(USE_MPI)
  find_package(wefft 0.1 REQUIRED COMPONENTS mpi)
  target_link_libraries(consumer PRIVATE wefft::mpi)
else()
  find_package(wefft 0.1 REQUIRED)
  target_link_libraries(consumer PRIVATE wefft::wefft)
endif()
