set(WEFFT_UNIT_FILES 0 CACHE STRING "Source files that are compiled as one unit: 0 for a whole library, 1 for none")

# Most of the time that a file takes to compile goes on the headers that it shares with the others. Names in the
# anonymous namespaces of a target's files must therefore differ.
function(wefft_build_as_unit target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${WEFFT_UNIT_FILES})
endfunction()
