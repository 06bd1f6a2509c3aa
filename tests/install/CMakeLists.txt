add_test(NAME Install.ExportsOnlyThePublicInterface
         COMMAND ${CMAKE_COMMAND}
                 -DLIBRARY=$<TARGET_FILE:wefft>
                 -DSOURCE_DIR=${PROJECT_SOURCE_DIR}
                 -DNM=${CMAKE_NM}
                 -DREADELF=${CMAKE_READELF}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/exports_test.cmake)

# A sanitized library would need its flags in the consumer, and shows nothing more about installing.
if(WEFFT_SANITIZE OR NOT WEFFT_HAVE_CPU)
  return()
endif()

add_test(NAME Install.ServesASeparateProject
         COMMAND ${CMAKE_COMMAND}
                 -DBUILD_DIR=${PROJECT_BINARY_DIR}
                 -DCONFIG=$<CONFIG>
                 -DSCRATCH_DIR=${CMAKE_CURRENT_BINARY_DIR}/scratch
                 -DGENERATOR=${CMAKE_GENERATOR}
                 -DCOMPILER=${CMAKE_CXX_COMPILER}
                 -DPROGRAM=$<$<TARGET_EXISTS:wefft_cli>:${CMAKE_INSTALL_BINDIR}/wefft>
                 -DMPI_COMPILER=$<${WEFFT_HAVE_MPI}:${MPI_CXX_COMPILER}>
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake)
set_tests_properties(Install.ServesASeparateProject PROPERTIES
                     ENVIRONMENT "WEFFT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;MPIEXEC=${MPIEXEC_EXECUTABLE}"
                     TIMEOUT 300)

if(WEFFT_HAVE_CLI AND WEFFT_HAVE_CUDA)
  add_test(NAME Install.EmbedsAPlanAndRebuildsIt
           COMMAND ${CMAKE_COMMAND}
                   -DBUILD_DIR=${PROJECT_BINARY_DIR}
                   -DCONFIG=$<CONFIG>
                   -DSCRATCH_DIR=${CMAKE_CURRENT_BINARY_DIR}/plan-scratch
                   -DEXAMPLE_DIR=${PROJECT_SOURCE_DIR}/examples/embedded_plan
                   -DGENERATOR=${CMAKE_GENERATOR}
                   -DCOMPILER=${CMAKE_CXX_COMPILER}
                   -DPROGRAM=${CMAKE_INSTALL_BINDIR}/wefft
                   -DPACKAGE_DIR=${CMAKE_INSTALL_LIBDIR}/cmake/wefft
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/add_plan_test.cmake)
  set_tests_properties(Install.EmbedsAPlanAndRebuildsIt PROPERTIES
                       ENVIRONMENT WEFFT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache TIMEOUT 300)
endif()

if(WEFFT_HAVE_CLANG)
  add_test(NAME Install.ExtractsOperatorsAndRebuildsThem
           COMMAND ${CMAKE_COMMAND}
                   -DBUILD_DIR=${PROJECT_BINARY_DIR}
                   -DCONFIG=$<CONFIG>
                   -DSCRATCH_DIR=${CMAKE_CURRENT_BINARY_DIR}/operator-scratch
                   -DGENERATOR=${CMAKE_GENERATOR}
                   -DCOMPILER=${CMAKE_CXX_COMPILER}
                   -DPROGRAM=${CMAKE_INSTALL_BINDIR}/wefft-extract
                   -DPACKAGE_DIR=${CMAKE_INSTALL_LIBDIR}/cmake/wefft
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/add_operators_test.cmake)
  set_tests_properties(Install.ExtractsOperatorsAndRebuildsThem PROPERTIES
                       ENVIRONMENT WEFFT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache TIMEOUT 300)
endif()

if(WEFFT_HAVE_CLI AND PROJECT_IS_TOP_LEVEL)
  add_test(NAME Install.ArchiveRunsTheDemoElsewhere
           COMMAND ${CMAKE_COMMAND}
                   -DBUILD_DIR=${PROJECT_BINARY_DIR}
                   -DCONFIG=$<CONFIG>
                   -DSCRATCH_DIR=${CMAKE_CURRENT_BINARY_DIR}/archive-scratch
                   -DCPACK=${CMAKE_CPACK_COMMAND}
                   -DBIN_DIR=${CMAKE_INSTALL_BINDIR}
                   -DLIBEXEC_DIR=${CMAKE_INSTALL_LIBEXECDIR}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/archive_test.cmake)
  set_tests_properties(Install.ArchiveRunsTheDemoElsewhere PROPERTIES
                       ENVIRONMENT WEFFT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache TIMEOUT 300)
endif()

include(languages.cmake)
