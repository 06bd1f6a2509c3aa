# `cmake --install`, and the package that `find_package(wefft)` finds. The component `runtime` is what runs programs
# and the command; `development` is the rest.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/wefft)
set(data_dir ${CMAKE_INSTALL_DATADIR}/wefft)

# A program finds the library wherever the installation is moved, and a cluster's modules where they were linked.
function(wefft_install_program target folder component)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE full_folder)
  file(RELATIVE_PATH to_lib ${full_folder} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${to_lib} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${ARGN} RUNTIME DESTINATION ${folder} COMPONENT ${component})
endfunction()

install(DIRECTORY include/wefft TYPE INCLUDE COMPONENT development)
install(FILES LICENSE TYPE DOC COMPONENT development)
install(DIRECTORY machines DESTINATION ${data_dir} COMPONENT runtime)

set_target_properties(wefft PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS wefft EXPORT wefft-targets LIBRARY COMPONENT runtime NAMELINK_COMPONENT development)
install(EXPORT wefft-targets NAMESPACE wefft:: DESTINATION ${package_dir} COMPONENT development)

# A set of its own, which the package loads only where MPI is found.
if(WEFFT_HAVE_MPI)
  set_target_properties(wefft_mpi PROPERTIES EXPORT_NAME mpi)
  # In the build tree it may serve the static core instead.
  target_link_libraries(wefft_mpi INTERFACE $<INSTALL_INTERFACE:wefft::wefft>)
  install(TARGETS wefft_mpi EXPORT wefft-mpi-targets ARCHIVE COMPONENT development)
  install(EXPORT wefft-mpi-targets NAMESPACE wefft:: DESTINATION ${package_dir} COMPONENT development)
endif()
# wefft::mpi is C++, and a C or Fortran compiler does not link that language's library.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(std)?c\\+\\+")
list(REMOVE_DUPLICATES cxx_runtime)

if(TARGET wefft_cli)
  wefft_install_program(wefft_cli ${CMAKE_INSTALL_BINDIR} runtime EXPORT wefft-targets)

  set(demo_dir ${CMAKE_INSTALL_LIBEXECDIR}/wefft)
  wefft_install_program(nas_ft ${demo_dir} development)
  file(RELATIVE_PATH bin_to_demo ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/wefft)
  configure_file(cmake/wefft-demo.in wefft-demo @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/wefft-demo TYPE BIN COMPONENT development)
endif()
if(WEFFT_HAVE_CLANG)
  wefft_install_program(wefft_extract ${CMAKE_INSTALL_BINDIR} development EXPORT wefft-targets)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/install_fortran.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/install_pkg_config.cmake)

file(RELATIVE_PATH package_to_fortran ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/wefft ${full_fortran_dir})
configure_file(cmake/wefft-config.cmake.in wefft-config.cmake @ONLY)
write_basic_package_version_file(wefft-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/wefft-config.cmake ${PROJECT_BINARY_DIR}/wefft-config-version.cmake
              cmake/wefft-add-operators.cmake cmake/wefft-add-plan.cmake cmake/wefft-embed-plan.cmake
        DESTINATION ${package_dir} COMPONENT development)

if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/archive.cmake)
endif()
