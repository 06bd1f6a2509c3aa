# Installs wefft.pc and wefft-mpi.pc. Their paths start at the file's own folder, so the installation can be moved.

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH pc_to_fortran ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${full_fortran_dir})
set(pc_mpi_libraries ${cxx_runtime} ${CMAKE_DL_LIBS})
list(TRANSFORM pc_mpi_libraries PREPEND -l)
list(JOIN pc_mpi_libraries " " pc_mpi_libraries)

set(pc_files wefft.pc)
if(WEFFT_HAVE_MPI)
  list(APPEND pc_files wefft-mpi.pc)
endif()
foreach(file IN LISTS pc_files)
  configure_file(cmake/${file}.in ${file} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
endforeach()
