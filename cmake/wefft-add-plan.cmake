# wefft_add_plan(<target> NAME <identifier> PROBLEM <file> [RANKS <n>] [ARCHITECTURES <80|sm_80>...]
#                [MACHINE <file>] [CHOICES <file>] [ENGINE <engine>] [TRANSPORT <transport>])
#
# Runs `wefft compile` during the build, and embeds the plan file in <target>. Its sources include "<identifier>.hpp",
# and pass <identifier>() to wefft::Plan::load.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(wefft_add_plan target)
  set(file_keys PROBLEM MACHINE CHOICES)
  set(word_keys RANKS ENGINE TRANSPORT)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;${file_keys};${word_keys}" ARCHITECTURES)
  _wefft_check_plan_arguments()

  set(name ${arg_NAME})
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/wefft-plans/${target}")
  file(MAKE_DIRECTORY "${folder}")
  set(flags "")
  set(inputs "")
  foreach(key IN LISTS file_keys word_keys)
    if(NOT DEFINED arg_${key})
      continue()
    endif()
    string(TOLOWER ${key} flag)
    set(value "${arg_${key}}")
    if(key IN_LIST file_keys)
      cmake_path(ABSOLUTE_PATH value)
      _wefft_plain_path(value "${folder}/${name}.${flag}.json")
      list(APPEND inputs "${value}")
    endif()
    list(APPEND flags --${flag} "${value}")
  endforeach()
  foreach(arch IN LISTS arg_ARCHITECTURES)
    string(REGEX REPLACE "^sm_" "" number ${arch})
    list(APPEND flags --arch sm_${number})
  endforeach()

  set(plan "${folder}/${name}.plan")
  set(source "${folder}/${name}.cpp")
  set(embed "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wefft-embed-plan.cmake")
  file(CONFIGURE OUTPUT "${folder}/include/${name}.hpp" @ONLY CONTENT [[
// Written by wefft_add_plan.
#pragma once

#include <cstddef>
#include <span>

/// A plan file's bytes, for `wefft::Plan::load`.
std::span<const std::byte> @name@();
]])
  add_custom_command(
    OUTPUT "${source}" "${plan}"
    COMMAND wefft::cli compile ${flags} --output "${plan}"
    COMMAND "${CMAKE_COMMAND}" "-DPLAN=${plan}" "-DNAME=${name}" "-DSOURCE=${source}" -P "${embed}"
    DEPENDS ${inputs} "$<TARGET_FILE:wefft::cli>" "${embed}"
    COMMENT "Compiling the wefft plan ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE "${source}")
  target_include_directories(${target} PRIVATE "${folder}/include")
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_property(TARGET ${target} APPEND PROPERTY WEFFT_PLANS ${name})
endfunction()

# CMake and the build tools read meaning into many characters, so a path that has one goes through a link.
function(_wefft_plain_path variable link)
  if("${${variable}}" MATCHES "[][\\\\\"'`;$<>|&#%:=*?()\t\n]")
    file(CREATE_LINK "${${variable}}" "${link}" SYMBOLIC)
    set(${variable} "${link}" PARENT_SCOPE)
  endif()
endfunction()

# Reads the variables of wefft_add_plan.
function(_wefft_check_plan_arguments)
  set(call "wefft_add_plan(${target})")
  if(NOT TARGET wefft::cli)
    message(FATAL_ERROR "${call} needs the wefft command, which this wefft lacks; build wefft with CLI11")
  elseif(NOT TARGET "${target}")
    message(FATAL_ERROR "${call}: '${target}' is not a target; call add_executable or add_library first")
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(home ${target} BINARY_DIR)
  get_target_property(imported ${target} IMPORTED)
  get_target_property(aliased ${target} ALIASED_TARGET)
  get_property(names TARGET ${target} PROPERTY WEFFT_PLANS)
  if(imported OR aliased OR type MATCHES "INTERFACE|UTILITY")
    message(FATAL_ERROR "${call}: the target compiles no sources of its own; name an executable or a library that does")
  elseif(NOT home STREQUAL CMAKE_CURRENT_BINARY_DIR)
    message(FATAL_ERROR "${call}: the target is from another directory; call this where the target is added")
  elseif(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " unknown)
    message(FATAL_ERROR "${call}: '${unknown}' is unknown; the keywords are NAME, PROBLEM, RANKS, ARCHITECTURES, "
                        "MACHINE, CHOICES, ENGINE and TRANSPORT")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    list(JOIN arg_KEYWORDS_MISSING_VALUES " and " bare)
    message(FATAL_ERROR "${call}: there is no value after ${bare}")
  elseif(NOT "${arg_NAME}" MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "${call}: NAME is '${arg_NAME}'; it must be a C++ identifier, such as velocity_plan")
  elseif(arg_NAME IN_LIST names)
    message(FATAL_ERROR "${call}: the target already has a plan '${arg_NAME}'; choose another NAME")
  elseif(NOT DEFINED arg_PROBLEM)
    message(FATAL_ERROR "${call}: PROBLEM is missing; name a JSON file with the shape")
  elseif(NOT DEFINED arg_ARCHITECTURES AND NOT DEFINED arg_MACHINE)
    message(FATAL_ERROR "${call}: there is no GPU to compile for; give ARCHITECTURES 90, or a MACHINE that has one")
  elseif(DEFINED arg_RANKS AND NOT "${arg_RANKS}" MATCHES "^[1-9][0-9]*$")
    message(FATAL_ERROR "${call}: RANKS is '${arg_RANKS}'; it must be a whole number above 0")
  endif()
  foreach(key IN ITEMS ENGINE TRANSPORT)
    if(DEFINED arg_${key} AND NOT "${arg_${key}}" MATCHES "^[a-z+]+$")
      message(FATAL_ERROR "${call}: ${key} is '${arg_${key}}'; it must be a word that 'wefft compile --help' lists")
    endif()
  endforeach()
  foreach(arch IN LISTS arg_ARCHITECTURES)
    if(NOT "${arch}" MATCHES "^(sm_)?[0-9]+$")
      message(FATAL_ERROR "${call}: ARCHITECTURES has '${arch}'; write each as in 90 or sm_90")
    endif()
  endforeach()
  foreach(key IN LISTS file_keys)
    if(NOT DEFINED arg_${key})
      continue()
    endif()
    cmake_path(ABSOLUTE_PATH arg_${key} OUTPUT_VARIABLE path)
    get_source_file_property(generated "${path}" GENERATED)
    if(IS_DIRECTORY "${path}" OR NOT (EXISTS "${path}" OR generated))
      message(FATAL_ERROR "${call}: ${key} is '${path}', which is no file, nor the output of an earlier command")
    endif()
  endforeach()
endfunction()

cmake_policy(POP)
