# Adds the module for another Python to the package in a build's folder, without building the library again.
cmake_minimum_required(VERSION 3.25)
project(wefft_module CXX)

get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR}/../../.. ABSOLUTE)
load_cache(${WEFFT_BUILD} READ_WITH_PREFIX built_ CMAKE_PROJECT_VERSION)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(CMAKE_CXX_STANDARD 20)
include(${root}/python/native/module.cmake)
wefft_add_python_module(${root} ${built_CMAKE_PROJECT_VERSION} ${WEFFT_BUILD}/python/wefft)
target_link_libraries(_core PRIVATE ${WEFFT_BUILD}/lib/libwefft.so)
