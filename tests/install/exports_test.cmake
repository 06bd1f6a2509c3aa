# Compares what the shared library exports with what the public headers mark as WEFFT_API.

cmake_policy(VERSION 3.25)

function(read_output variable)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${output}" PARENT_SCOPE)
endfunction()

read_output(dynamic_section ${READELF} --dynamic ${LIBRARY})
if(NOT dynamic_section MATCHES "SONAME[^\n]*libwefft\\.so\\.[0-9]+")
  message(SEND_ERROR "The library's name has no version")
endif()

# The classes and functions, without their namespaces. Those of wefft_mpi.h are in wefft::mpi.
set(marked "")
file(GLOB headers ${SOURCE_DIR}/planner/include/wefft/* ${SOURCE_DIR}/runtime/include/wefft/*)
list(FILTER headers EXCLUDE REGEX "/wefft_mpi\\.h$")
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX REPLACE "#define WEFFT_API[^\n]*" "" text "${text}")
  string(REGEX MATCHALL "(class|struct) WEFFT_API [A-Za-z0-9_]+|WEFFT_API [^;{(]+" declarations "${text}")
  list(TRANSFORM declarations REPLACE "^.*[^A-Za-z0-9_]" "")
  list(APPEND marked ${declarations})
endforeach()

read_output(symbols ${NM} --dynamic --defined-only --demangle ${LIBRARY})
string(REGEX REPLACE "[][;]" " " symbols "${symbols}")
string(REGEX MATCHALL "[^\n]+" symbols "${symbols}")
set(missing ${marked})
foreach(symbol IN LISTS symbols)
  # Such as "0123 T wefft::Plan::forward(...)", "0123 V vtable for wefft::Error" or "0123 T wefft_version".
  string(REGEX MATCH "^[0-9a-f]+ . ([a-z ]+ )?(wefft::(detail::)?)?([A-Za-z0-9_]+)" start "${symbol}")
  if(start AND CMAKE_MATCH_4 IN_LIST marked)
    list(REMOVE_ITEM missing ${CMAKE_MATCH_4})
  else()
    message(SEND_ERROR "The library exports what no public header declares: ${symbol}")
  endif()
endforeach()
if(missing)
  message(SEND_ERROR "The headers declare what the library does not export: ${missing}")
endif()
