# Finds Clang's libTooling, all from one installation. Clang's own CMake package is not used: it needs a C compiler, and
# fails unless every program and static library of that Clang is installed.

function(wefft_clang_version variable root)
  set(version 0)
  if(EXISTS "${root}/include/clang/Basic/Version.inc")
    file(STRINGS "${root}/include/clang/Basic/Version.inc" line REGEX "define CLANG_VERSION_MAJOR ")
    string(REGEX MATCH "[0-9]+" version "${line}")
  endif()
  set(${variable} ${version} PARENT_SCOPE)
endfunction()

# The interface changes between versions, and one that is untested could break the whole build.
function(wefft_check_clang is_usable root)
  wefft_clang_version(version "${root}")
  if(version LESS 16 OR version GREATER 19 OR NOT EXISTS "${root}/include/llvm/Support/Program.h")
    set(${is_usable} FALSE PARENT_SCOPE)
  endif()
endfunction()

file(GLOB packaged_clangs /usr/lib/llvm-* /usr/lib64/llvm*)
list(SORT packaged_clangs COMPARE NATURAL ORDER DESCENDING)
find_path(CLANG_PREFIX include/clang/Tooling/Tooling.h HINTS ${Clang_ROOT} $ENV{Clang_ROOT} ${CMAKE_PREFIX_PATH}
          ENV CMAKE_PREFIX_PATH PATHS ${packaged_clangs} ${CMAKE_SYSTEM_PREFIX_PATH} VALIDATOR wefft_check_clang)
if(CLANG_PREFIX)
  wefft_clang_version(clang_version "${CLANG_PREFIX}")
  set(in_clang PATHS "${CLANG_PREFIX}/lib" "${CLANG_PREFIX}/lib64" NO_DEFAULT_PATH)
  find_library(CLANG_LIBRARY clang-cpp ${in_clang})
  find_library(CLANG_LLVM_LIBRARY NAMES LLVM-${clang_version} LLVM ${in_clang})
  find_path(CLANG_BUILTIN_HEADERS stddef.h PATH_SUFFIXES clang/${clang_version}/include ${in_clang})
endif()
