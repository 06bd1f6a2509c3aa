# Adds the target _core, the native part of the package in `folder`. The caller links it with the library.
function(wefft_add_python_module root version folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/python/native/*.cpp)
  # Where CMake has found the stable ABI, which is pip's builds from Python 3.12, one module serves all later versions.
  nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN wefft ${sources}
                      ${root}/runtime/mpi/mpi_communicator.cpp)
  target_include_directories(_core PRIVATE ${root}/python/native/mpi4py ${root} ${root}/include)
  target_compile_definitions(_core PRIVATE WEFFT_VERSION="${version}")
  target_link_libraries(_core PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

  get_target_property(nanobind_library _core LINK_LIBRARIES)
  list(FILTER nanobind_library INCLUDE REGEX ^nanobind)
  target_compile_options(${nanobind_library} PRIVATE -w)
endfunction()
