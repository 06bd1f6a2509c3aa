# A project of its own, which uses an installed wefft.
cmake_minimum_required(VERSION 3.25)
project(c_examples LANGUAGES C)

find_package(wefft 0.2 REQUIRED COMPONENTS mpi)
add_executable(plane_wave plane_wave.c)
target_link_libraries(plane_wave PRIVATE wefft::mpi m)

add_executable(first_transform first_transform.c)
target_link_libraries(first_transform PRIVATE wefft::wefft)
