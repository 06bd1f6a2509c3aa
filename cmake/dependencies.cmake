# Finds the dependencies, and sets WEFFT_HAVE_<PART> for each optional part.

find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# wefft_part(<PART> <title> <why it would be off> <condition>...)
macro(wefft_part part title reason)
  if(${ARGN})
    set(WEFFT_HAVE_${part} 1)
    list(APPEND wefft_summary "${title}: on")
  elseif(WEFFT_REQUIRE_ALL)
    message(FATAL_ERROR "WEFFT_REQUIRE_ALL is set, and '${title}' is off: ${reason}")
  else()
    set(WEFFT_HAVE_${part} 0)
    list(APPEND wefft_summary "${title}: OFF, ${reason}")
  endif()
endmacro()

function(wefft_print_summary)
  message(STATUS "wefft ${PROJECT_VERSION}")
  foreach(line IN LISTS wefft_summary)
    message(STATUS "  ${line}")
  endforeach()
endfunction()

# NVRTC, cuFFT and NCCL are opened at run time, so only their headers are needed here.
if(WEFFT_CUDA)
  find_package(CUDAToolkit 12.4 QUIET)
endif()
wefft_part(CUDA "GPU back end" "it needs WEFFT_CUDA and the CUDA toolkit, 12.4 or later (set CUDAToolkit_ROOT)"
           WEFFT_CUDA AND CUDAToolkit_FOUND)

if(WEFFT_HAVE_CUDA)
  set(nccl_hints ${NCCL_ROOT} $ENV{NCCL_ROOT} $ENV{NCCL_HOME})
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_hints} ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES include)
  find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS ${nccl_hints} ${CUDAToolkit_LIBRARY_DIR}
               PATH_SUFFIXES lib lib64)
endif()
wefft_part(NCCL "NCCL, for GPUs in several processes" "it needs the GPU back end and NCCL 2.18 or later (set NCCL_ROOT)"
           WEFFT_HAVE_CUDA AND NCCL_INCLUDE_DIR AND NCCL_LIBRARY)

find_package(Boost 1.69 QUIET CONFIG COMPONENTS context)
find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh)
wefft_part(CPU "CPU back end" "it needs Boost.Context and kissfft (libboost-context-dev, libkissfft-dev)"
           TARGET Boost::context AND KISSFFT_INCLUDE_DIR)

if(WEFFT_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 QUIET COMPONENTS CXX)
endif()
wefft_part(MPI "MPI contexts" "they need WEFFT_MPI and MPI 3 (libopenmpi-dev, or set MPI_CXX_COMPILER)"
           WEFFT_MPI AND MPI_CXX_FOUND)

if(WEFFT_CLANG)
  include(${CMAKE_CURRENT_LIST_DIR}/find_clang.cmake)
endif()
wefft_part(CLANG "Operators in C++ sources"
           "they need WEFFT_CLANG and the libraries of Clang 16 to 19 (run scripts/setup, or set Clang_ROOT)"
           WEFFT_CLANG AND CLANG_LIBRARY AND CLANG_LLVM_LIBRARY AND CLANG_BUILTIN_HEADERS)

find_package(CLI11 2 QUIET)
wefft_part(CLI "The wefft command" "it needs CLI11 (libcli11-dev)" CLI11_FOUND)

if(WEFFT_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
endif()
if(WEFFT_PYTHON AND Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_folder
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind QUIET CONFIG HINTS ${nanobind_folder})
endif()
wefft_part(PYTHON "The Python package"
           "it needs WEFFT_PYTHON, and Python 3.10 with its headers and nanobind (set Python_EXECUTABLE)"
           WEFFT_PYTHON AND nanobind_FOUND)

if(WEFFT_TESTS)
  find_package(GTest QUIET)
  wefft_part(TESTS "Tests" "they need GoogleTest (libgtest-dev)" GTest_FOUND)
  # wefft itself has no C or Fortran to compile.
  find_program(WEFFT_TEST_CC NAMES $ENV{CC} cc gcc)
  find_program(WEFFT_TEST_FC NAMES $ENV{FC} gfortran)
  find_package(PkgConfig QUIET)
  wefft_part(C_TESTS "Tests in C" "they need a C compiler and pkg-config" WEFFT_TEST_CC AND PKG_CONFIG_FOUND)
  wefft_part(FORTRAN_TESTS "Tests in Fortran" "they need gfortran" WEFFT_TEST_FC)
endif()

if(WEFFT_PORTABLE)
  # The oldest machines have a C++ library without C++20.
  add_link_options(-static-libstdc++)
  set(wefft_fmt fmt::fmt-header-only)
else()
  set(wefft_fmt fmt::fmt)
  set(built_with_compiler ${CMAKE_CXX_COMPILER})
  set(built_with_cuda ${CUDAToolkit_LIBRARY_DIR})
  get_filename_component(built_with_nccl "${NCCL_LIBRARY}" DIRECTORY)
endif()
configure_file(${PROJECT_SOURCE_DIR}/cmake/build_config.hpp.in ${PROJECT_BINARY_DIR}/generated/build_config.hpp)
