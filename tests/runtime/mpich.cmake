# The tests between processes once more, with MPICH in place of the build's MPI. tests/mpich builds and runs them.
if(PKG_CONFIG_FOUND)
  pkg_check_modules(MPICH QUIET IMPORTED_TARGET mpich)
endif()
if(NOT MPICH_FOUND)
  return()
endif()

wefft_add_test_program(mpich_tests)
foreach(target IN ITEMS mpi_tests wefft_mpi)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  list(TRANSFORM sources PREPEND ${folder}/)
  target_sources(mpich_tests PRIVATE ${sources})
endforeach()
# Those of wefft_mpi, whose names may clash with the tests'.
set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(mpich_tests PRIVATE WEFFT_WITH_MPI MPICH_SKIP_MPICXX)
target_link_libraries(mpich_tests PRIVATE PkgConfig::MPICH $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
if(WEFFT_HAVE_NCCL)
  target_include_directories(mpich_tests SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
endif()
# The linter has seen the same sources already.
set_target_properties(mpich_tests PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
