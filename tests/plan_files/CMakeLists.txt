wefft_add_test_program(plan_file_tests plan_file_test.cpp stored_boxes_test.cpp)
wefft_discover_tests(plan_file_tests)

# Files of each format version, as `wefft compile --arch sm_90` wrote them then. Never make them again.
#   1:            --shape 8x6 --kind r2c --ranks 2
#   1-line-pipeline: --shape 36 --kind r2c --ranks 2, with an operator between a forward and a backward transform
#   1-named-grid: --shape 4x4x4 --decomposition 2x2 --engine cufft --transport peer, from four slabs as the input's boxes
#   1-reshape:    --shape 8x8 --kind none --decomposition slab, from two blocks of columns as the input's boxes
#   2-reshape:    the same
foreach(version IN ITEMS 1 1-line-pipeline 1-named-grid 1-reshape 2-reshape)
  configure_file(version-${version}.plan ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/version-${version}.plan COPYONLY)
endforeach()
