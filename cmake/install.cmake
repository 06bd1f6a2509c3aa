# `cmake --install`, and the package that `find_package(wefft)` finds.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/wefft)

install(DIRECTORY planner/include/wefft runtime/include/wefft TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY machines DESTINATION ${CMAKE_INSTALL_DATADIR}/wefft)

install(TARGETS wefft EXPORT wefft-targets)
install(EXPORT wefft-targets NAMESPACE wefft:: DESTINATION ${package_dir})

# A set of its own, which the package loads only where MPI is found.
if(WEFFT_HAVE_MPI)
  set_target_properties(wefft_mpi PROPERTIES EXPORT_NAME mpi)
  # In the build tree it may serve the static core instead.
  target_link_libraries(wefft_mpi INTERFACE $<INSTALL_INTERFACE:wefft::wefft>)
  install(TARGETS wefft_mpi EXPORT wefft-mpi-targets)
  install(EXPORT wefft-mpi-targets NAMESPACE wefft:: DESTINATION ${package_dir})
endif()

# Dependencies from a cluster's modules are outside the loader's default path.
set_target_properties(wefft PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(TARGET wefft_cli)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(wefft_cli PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS wefft_cli EXPORT wefft-targets)
endif()
if(WEFFT_HAVE_CLANG)
  set_target_properties(wefft_extract PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS wefft_extract EXPORT wefft-targets)
endif()

configure_file(cmake/wefft-config.cmake.in wefft-config.cmake @ONLY)
write_basic_package_version_file(wefft-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/wefft-config.cmake ${PROJECT_BINARY_DIR}/wefft-config-version.cmake
              cmake/wefft-add-operators.cmake cmake/wefft-add-plan.cmake cmake/wefft-embed-plan.cmake
        DESTINATION ${package_dir})
