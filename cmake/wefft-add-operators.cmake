# wefft_add_operators(<target> [SOURCES <file>...])
#
# Extracts the operators that the C++ sources of <target> give to wefft::operator_of, and embeds them. With SOURCES,
# only those are read; they are added to the target if it lacks them. docs/operators.md is the manual.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(wefft_add_operators target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" SOURCES)
  _wefft_check_operator_arguments()

  get_target_property(extractor ${target} WEFFT_EXTRACT_COMMAND)
  if(NOT extractor)
    _wefft_prepare_extraction(${target})
  endif()
  if(NOT DEFINED arg_SOURCES)
    target_compile_definitions(${target} PRIVATE WEFFT_HAS_OPERATORS)
    return()
  endif()
  target_sources(${target} PRIVATE ${arg_SOURCES})
  # A source's properties are shared by all targets of the directory.
  set_property(SOURCE ${arg_SOURCES} APPEND PROPERTY COMPILE_DEFINITIONS
               "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,${target}>:WEFFT_HAS_OPERATORS>")
endfunction()

function(_wefft_prepare_extraction target)
  # What is extracted includes this empty header, and so is extracted again when wefft changes.
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/wefft-operators/${target}.hpp")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/wefft-operators")
  add_custom_command(
    OUTPUT "${stamp}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS "$<TARGET_FILE:wefft::extract>"
    COMMENT "Preparing to extract the wefft operators of ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE "${stamp}")
  target_compile_features(${target} PRIVATE cxx_std_20)

  list(TRANSFORM CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES PREPEND --system= OUTPUT_VARIABLE system_folders)
  set_property(TARGET ${target} PROPERTY WEFFT_EXTRACT_COMMAND
               "$<TARGET_FILE:wefft::extract>" "--root=${CMAKE_SOURCE_DIR}" "--stamp=${stamp}" ${system_folders} --)
  # Last, since the target may yet get a launcher of its own.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _wefft_put_extractor_first ${target})")
endfunction()

function(_wefft_put_extractor_first target)
  get_property(extractor TARGET ${target} PROPERTY WEFFT_EXTRACT_COMMAND)
  get_property(launcher TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
  set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER ${extractor} ${launcher})
endfunction()

# Reads the variables of wefft_add_operators.
function(_wefft_check_operator_arguments)
  set(call "wefft_add_operators(${target})")
  if(NOT TARGET wefft::extract)
    message(FATAL_ERROR "${call} needs wefft-extract, which this wefft lacks; build wefft with Clang's libraries, "
                        "16 to 19, or give the operators as source strings")
  elseif(NOT TARGET "${target}")
    message(FATAL_ERROR "${call}: '${target}' is not a target; call add_executable or add_library first")
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(home ${target} BINARY_DIR)
  get_target_property(imported ${target} IMPORTED)
  get_target_property(aliased ${target} ALIASED_TARGET)
  if(imported OR aliased OR type MATCHES "INTERFACE|UTILITY")
    message(FATAL_ERROR "${call}: the target compiles no sources of its own; name an executable or a library that does")
  elseif(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    message(FATAL_ERROR "${call}: the target is from another directory; call this where the target is added")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " unknown)
    message(FATAL_ERROR "${call}: '${unknown}' is unknown; put SOURCES before the files")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "${call}: there is no file after SOURCES; leave it out to have all of the target's read")
  endif()
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    get_source_file_property(generated "${path}" GENERATED)
    # CMake gives no language to a file that it has not met.
    set_property(SOURCE "${path}" APPEND PROPERTY COMPILE_DEFINITIONS)
    get_source_file_property(language "${path}" LANGUAGE)
    if(IS_DIRECTORY "${path}" OR NOT (EXISTS "${path}" OR generated))
      message(FATAL_ERROR "${call}: SOURCES has '${path}', which is no file, nor the output of an earlier command")
    elseif(NOT language STREQUAL "CXX")
      message(FATAL_ERROR "${call}: '${source}' is not compiled as C++; name the .cpp file that calls "
                          "wefft::operator_of, and its headers are read with it")
    endif()
  endforeach()
  if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "${call}: '${CMAKE_GENERATOR}' has no compiler launchers; use Ninja or Unix Makefiles")
  endif()
endfunction()

cmake_policy(POP)
