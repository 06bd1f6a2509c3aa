// The linker takes this only for test programs that have no `main` of their own.
#include <gtest/gtest.h>

#include "tests/support/process.hpp"

int main(int argc, char** argv) {
  wefft::test::initialize_tests(argc, argv);
  const int status = RUN_ALL_TESTS();
  wefft::test::say_if_all_were_skipped();
  return status;
}
