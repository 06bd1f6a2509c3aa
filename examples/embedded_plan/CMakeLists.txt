# A program that carries its plan, and so compiles nothing when it runs on a GPU.
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<where wefft is installed>
#   cmake --build build && build/embedded_plan
cmake_minimum_required(VERSION 3.25)
project(embedded_plan LANGUAGES CXX)

if(NOT TARGET wefft::wefft)
  find_package(wefft 0.2 REQUIRED)
endif()

set(PLAN_PROBLEM problem.json CACHE STRING "A real transform in double precision")
set(PLAN_ARCHITECTURES 80 90 CACHE STRING "The GPUs that the program will run on")

add_executable(embedded_plan main.cpp)
target_link_libraries(embedded_plan PRIVATE wefft::wefft)
wefft_add_plan(embedded_plan NAME field_plan PROBLEM "${PLAN_PROBLEM}" RANKS 1 ARCHITECTURES ${PLAN_ARCHITECTURES})
