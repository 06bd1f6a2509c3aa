# Installs wefft, and uses wefft_add_operators: in a project that changes, and with bad arguments.

set(prefix "${SCRATCH_DIR}/an installation")
set(project "${SCRATCH_DIR}/a project")
set(build "${SCRATCH_DIR}/a build")
set(options -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)

function(configure)
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${project} -B ${build} -G ${GENERATOR} ${options} ${ARGN}
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# `expected` lists the sources that must be compiled, in the order of the alphabet.
function(expect_compiled expected why)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${build} OUTPUT_VARIABLE log ECHO_OUTPUT_VARIABLE
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "Building CXX object [^\n]*" compiled "${log}")
  list(TRANSFORM compiled REPLACE ".*/(.*)\\.cpp\\.o" "\\1")
  list(SORT compiled)
  if(NOT "${compiled}" STREQUAL "${expected}")
    message(FATAL_ERROR "The build compiled '${compiled}' and not '${expected}', although ${why}")
  endif()
endfunction()

function(expect_result expected)
  execute_process(COMMAND ${build}/app OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output STREQUAL expected)
    message(FATAL_ERROR "The pipeline should give ${expected}, but gave ${output}")
  endif()
endfunction()

function(expect_phrase text phrase what)
  string(REGEX REPLACE "[ \n]+" " " text "${text}")
  string(FIND "${text}" "${phrase}" at)
  if(at EQUAL -1)
    message(FATAL_ERROR "${what} should say \"${phrase}\", but said: ${text}")
  endif()
endfunction()

function(expect_failed_build phrase)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${build} OUTPUT_VARIABLE log ERROR_VARIABLE log RESULT_VARIABLE status)
  if(status EQUAL 0)
    message(FATAL_ERROR "The build should fail with \"${phrase}\"")
  endif()
  expect_phrase("${log}" "${phrase}" "The build")
endfunction()

# Both sources have an operator of this name.
function(write_operator name result)
  file(WRITE "${project}/${name} stage.cpp" "#include <wefft/operator.hpp>
#include <${name}.hpp>
namespace {
WEFFT_OPERATOR double step(const wefft::op::Point<2>&, double u) { return ${result}; }
}
wefft::Operator ${name}() { return wefft::operator_of<step>(); }
")
endfunction()

file(REMOVE_RECURSE ${SCRATCH_DIR})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD_DIR} --config "${CONFIG}" --prefix ${prefix}
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

file(WRITE ${project}/CMakeLists.txt [[
cmake_minimum_required(VERSION 3.25)
project(app LANGUAGES CXX)
find_package(wefft REQUIRED)
add_library(second STATIC "second stage.cpp")
if(NOT FORGETS)
  wefft_add_operators(second)
endif()
add_executable(app main.cpp)
wefft_add_operators(app SOURCES "first stage.cpp")
# All this comes after the calls.
target_link_libraries(second PUBLIC wefft::wefft)
target_include_directories(second PUBLIC "my headers")
target_compile_definitions(second PRIVATE "WORDS=\"${WORDS}\"")
target_link_libraries(app PRIVATE second)
set_target_properties(app PROPERTIES CXX_COMPILER_LAUNCHER "${CMAKE_COMMAND};-E;env;CPATH=${CMAKE_SOURCE_DIR}/launched")
]])
file(WRITE ${project}/main.cpp [[
#include <cstdio>
#include <only_through_the_launcher.hpp>
#include <wefft/wefft.hpp>
wefft::Operator first();
wefft::Operator second();
int main() {
  wefft::Plan plan(wefft::Context::cpu(1), {.shape = {2, 2}, .kind = wefft::r2c, .pipeline = {first(), second()}});
  auto in = plan.make_input<double>();
  auto out = plan.make_output<double>();
  in.copy_from_host(std::vector(in.size(), 1.0));
  plan.run(in, out);
  std::printf("%g", out.to_host().front());
}
]])
file(WRITE ${project}/launched/only_through_the_launcher.hpp "")
file(WRITE "${project}/my headers/first.hpp" "constexpr double kGain = 20;\n")
file(WRITE "${project}/my headers/second.hpp" "constexpr double kLetters = sizeof WORDS - 1;\n")
write_operator(first "kGain * u")
write_operator(second "u + kLetters")

configure("-DWORDS=a b")
expect_compiled("first_stage;main;second_stage" "this is the first build")
expect_result(23)
expect_compiled("" "nothing has changed")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${build}/app RESOLVED_DEPENDENCIES_VAR libraries)
list(FILTER libraries INCLUDE REGEX "/lib(clang|LLVM)[^/]*$")
if(libraries)
  message(FATAL_ERROR "A program with operators cannot start without ${libraries}")
endif()

file(WRITE "${project}/my headers/first.hpp" "constexpr double kGain = 30;\n")
expect_compiled(first_stage "only its header has changed")
configure("-DWORDS=a b c")
expect_compiled(second_stage "only its definition has changed")
expect_result(35)
file(TOUCH_NOCREATE ${prefix}/${PROGRAM})
expect_compiled("first_stage;second_stage" "wefft-extract has changed")

write_operator(first "\ndrand48()")
expect_failed_build("a project/first stage.cpp:5:1: error: 'drand48' is in a library of the host")
write_operator(first "-kGain * u")
expect_compiled(first_stage "only that source has changed")
expect_result(-25)
configure(-DFORGETS=ON)
expect_failed_build(add_this_source_to_wefft_add_operators)

function(expect_refusal commands phrase)
  set(folder ${SCRATCH_DIR}/refused)
  file(WRITE ${folder}/a.cpp "")
  file(WRITE ${folder}/a.hpp "")
  file(WRITE ${folder}/below/CMakeLists.txt "add_library(below ../a.cpp)")
  file(WRITE ${folder}/CMakeLists.txt "
    cmake_minimum_required(VERSION 3.25)
    project(refused LANGUAGES CXX)
    add_executable(app a.cpp)
    ${commands}")
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${folder} -B ${folder}/build -G ${GENERATOR} ${options}
                  OUTPUT_QUIET ERROR_VARIABLE error)
  expect_phrase("${error}" "${phrase}" "${commands}")
endfunction()

set(found "find_package(wefft REQUIRED)\n")
expect_refusal("${found}wefft_add_operators(other)" "'other' is not a target")
expect_refusal("${found}wefft_add_operators(wefft::wefft)" "compiles no sources")
expect_refusal("${found}add_subdirectory(below)\nwefft_add_operators(below)" "is from another directory")
expect_refusal("${found}wefft_add_operators(app a.cpp)" "'a.cpp' is unknown; put SOURCES before the files")
expect_refusal("${found}wefft_add_operators(app SOURCES)" "there is no file after SOURCES")
expect_refusal("${found}wefft_add_operators(app SOURCES absent.cpp)" "absent.cpp', which is no file")
expect_refusal("${found}wefft_add_operators(app SOURCES a.hpp)" "'a.hpp' is not compiled as C++")
expect_refusal("include([[${prefix}/${PACKAGE_DIR}/wefft-add-operators.cmake]])\nwefft_add_operators(app)"
               "needs wefft-extract, which this wefft lacks")
