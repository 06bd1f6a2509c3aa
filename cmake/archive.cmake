# `cpack` makes one archive of the whole installation, which works wherever it is unpacked.

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME wefft-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "/build(-[^/]*)?/" "/__pycache__/")
include(CPack)
