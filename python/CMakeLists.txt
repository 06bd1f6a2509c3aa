# The package `wefft`. In the build tree it is importable from python/; pip installs the component `python`.
set(package ${CMAKE_CURRENT_BINARY_DIR}/wefft)
add_custom_target(wefft_python)

function(wefft_add_python_module name)
  nanobind_add_module(${name} NB_SUPPRESS_WARNINGS NB_DOMAIN wefft ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE WEFFT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name} PRIVATE wefft::wefft)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD ON
                                           INSTALL_RPATH $ORIGIN/lib INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(wefft_python ${name})
  install(TARGETS ${name} DESTINATION wefft COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

wefft_add_python_module(_core native/dlpack.cpp native/host_plans.cpp native/module.cpp native/plans.cpp
                        native/problems.cpp native/streams.cpp native/files.cpp)
if(WEFFT_HAVE_MPI)
  wefft_add_python_module(_mpi native/mpi.cpp)
  target_link_libraries(_mpi PRIVATE wefft::mpi)
endif()

get_target_property(nanobind_library _core LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX ^nanobind)
target_compile_options(${nanobind_library} PRIVATE -w)

if(SKBUILD)
  # A wheel cannot hold symbolic links.
  set_target_properties(wefft PROPERTIES VERSION ${WEFFT_ABI_VERSION} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS wefft LIBRARY DESTINATION wefft/lib COMPONENT python NAMELINK_SKIP)
  if(WEFFT_HAVE_CLI)
    set_target_properties(wefft_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS wefft_cli DESTINATION wefft/bin COMPONENT python)
    add_dependencies(wefft_python wefft_cli)
  endif()
  return()
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/wefft wefft/*.py wefft/*/__init__.py)
foreach(entry IN LISTS entries)
  string(REGEX REPLACE "/.*" "" entry ${entry})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/wefft/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
