# Installs wefft, and uses wefft_add_plan: in examples/embedded_plan, and with bad arguments.

set(prefix "${SCRATCH_DIR}/an installation")
set(build "${SCRATCH_DIR}/a build")
set(options -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)
set(ENV{CUDA_VISIBLE_DEVICES} -1)  # the plan is for one architecture, and the CPU stands in for any

function(build_example expect_plan why)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${build} OUTPUT_VARIABLE log ECHO_OUTPUT_VARIABLE
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "Compiling the wefft plan" compiled "${log}")
  if(expect_plan AND NOT compiled)
    message(FATAL_ERROR "The plan was not compiled, although ${why}")
  elseif(compiled AND NOT expect_plan)
    message(FATAL_ERROR "The plan was compiled, although ${why}")
  endif()
endfunction()

function(expect_points points)
  execute_process(COMMAND ${build}/embedded_plan OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output MATCHES " ${points} points, and a peak of ${points}\n")
    message(FATAL_ERROR "The plan should have ${points} points, but the example printed: ${output}")
  endif()
endfunction()

# CMake's own file commands would take the backslash for a slash.
function(write_problem text)
  file(WRITE ${SCRATCH_DIR}/next.json "${text}")
  execute_process(COMMAND mv ${SCRATCH_DIR}/next.json "${problem}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${SCRATCH_DIR})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD_DIR} --config "${CONFIG}" --prefix ${prefix}
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

set(problem "${SCRATCH_DIR}/it's a \"problem\" in a\\b; $(HOME) $<1:x>.json")
file(READ ${EXAMPLE_DIR}/problem.json text)
write_problem("${text}")
execute_process(COMMAND ${CMAKE_COMMAND} -S ${EXAMPLE_DIR} -B ${build} ${options} -DCMAKE_CXX_COMPILER=${COMPILER}
                        "-DPLAN_PROBLEM=${problem}" -DPLAN_ARCHITECTURES=90 COMMAND_ERROR_IS_FATAL ANY)
build_example(TRUE "this is the first build")
expect_points(192)
build_example(FALSE "nothing has changed")
write_problem([[{"shape": [8, 12], "kind": "r2c"}]])
build_example(TRUE "the problem has changed")
expect_points(96)
file(TOUCH_NOCREATE ${prefix}/${PROGRAM})
build_example(TRUE "wefft has changed")

function(expect_refusal arguments phrase)
  file(WRITE ${SCRATCH_DIR}/refused/p.json "{}")
  file(WRITE ${SCRATCH_DIR}/refused/CMakeLists.txt "
    cmake_minimum_required(VERSION 3.25)
    project(refused LANGUAGES NONE)
    find_package(wefft REQUIRED PATHS [[${prefix}/${PACKAGE_DIR}]])
    add_executable(app main.cpp)
    wefft_add_plan(${arguments})")
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${SCRATCH_DIR}/refused -B ${SCRATCH_DIR}/refused/build ${options}
                  OUTPUT_QUIET ERROR_VARIABLE error)
  string(REGEX REPLACE "[ \n]+" " " error "${error}")
  string(FIND "${error}" "${phrase}" at)
  if(at EQUAL -1)
    message(FATAL_ERROR "wefft_add_plan(${arguments}) should say \"${phrase}\", but said: ${error}")
  endif()
endfunction()

set(valid "NAME a PROBLEM p.json ARCHITECTURES 90")
expect_refusal("other ${valid}" "'other' is not a target")
expect_refusal("wefft::wefft ${valid}" "compiles no sources")
expect_refusal("app SHAPE 8x8 ${valid}" "'SHAPE 8x8' is unknown")
expect_refusal("app ${valid} RANKS" "no value after RANKS")
expect_refusal("app ${valid} RANKS 0" "RANKS is '0'")
expect_refusal("app ${valid} native" "ARCHITECTURES has 'native'")
expect_refusal("app ${valid} MACHINE absent.json" "absent.json', which is no file")
expect_refusal("app ${valid})\nwefft_add_plan(app ${valid}" "already has a plan 'a'")
expect_refusal("app NAME my-plan PROBLEM p.json ARCHITECTURES 90" "NAME is 'my-plan'")
expect_refusal("app NAME a ARCHITECTURES 90" "PROBLEM is missing")
expect_refusal("app NAME a PROBLEM p.json" "no GPU to compile for")
