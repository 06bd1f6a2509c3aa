# Installs the Fortran modules as source, since a compiled module serves only one compiler.

set(fortran_dir ${data_dir}/fortran)
set(full_fortran_dir ${CMAKE_INSTALL_FULL_DATADIR}/wefft/fortran)

# The module wefft and those that it uses become one file, so that users need not know their order.
set(fortran_text "")
foreach(module IN ITEMS
        wefft_bindings wefft_handles wefft_keys wefft_layouts wefft_problems wefft_calls wefft_files wefft)
  file(READ fortran/${module}.f90 text)
  string(APPEND fortran_text "${text}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fortran/${module}.f90)
endforeach()
file(CONFIGURE OUTPUT fortran/wefft.f90 CONTENT "@fortran_text@" @ONLY)

install(FILES ${PROJECT_BINARY_DIR}/fortran/wefft.f90 fortran/wefft_mpi.f90
        DESTINATION ${fortran_dir} COMPONENT development)
