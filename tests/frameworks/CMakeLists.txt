# wefft_add_framework_tests(<name> <file>)
#
# On the CPU they run in the Python of scripts/frameworks, and on a GPU in the build's, if that has the framework.
function(wefft_add_framework_tests name file)
  set(pytest -m pytest -q -x ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  add_test(NAME Frameworks.${name}/Cpu
           COMMAND sh -c [[[ -x "$0" ] || exit 5; exec "$0" "$@"]] ${PROJECT_BINARY_DIR}/frameworks/bin/python ${pytest})
  add_test(NAME Frameworks.${name}/Gpu COMMAND ${Python_EXECUTABLE} ${pytest} --device gpu)
  # The status is pytest's for a file without tests.
  set_tests_properties(Frameworks.${name}/Cpu Frameworks.${name}/Gpu PROPERTIES SKIP_RETURN_CODE 5
                       ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1")
  set_tests_properties(Frameworks.${name}/Gpu PROPERTIES LABELS gpu)
endfunction()

wefft_add_framework_tests(Torch test_torch.py)
wefft_add_framework_tests(TorchProcesses test_torch_processes.py)
wefft_add_framework_tests(ForeignArrays ../python/test_foreign_arrays.py)
wefft_add_framework_tests(Jax test_jax.py)
wefft_add_framework_tests(JaxProcesses test_jax_processes.py)
