// 1-D transforms between processes, on each transport.
#include "planner/problem/names.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"

namespace wefft::test {
namespace {

class OneAxisProcesses : public MpiTest {
 protected:
  static void expect_right_on_each_transport(const Problem& problem) {
    for (const auto& [machine, transport] : each_transport()) {
      SCOPED_TRACE(name_of(transport));
      Plan plan(world(machine), problem, in_chunks(transport, 2));
      expect_transport(plan, transport);
      expect_right(world(machine), plan, problem);
    }
  }
};
WEFFT_TEST_ON(kEachDevice, OneAxisProcesses);

TEST_P(OneAxisProcesses, AFoldedLineCrossesEachTransport) { expect_right_on_each_transport({.shape = {9 * 10}}); }

TEST_P(OneAxisProcesses, RealAndPrimeLinesCrossMessages) {
  const PlanOptions by_messages{.transport = best_link()};
  expect_right(world(), {.shape = {9 * 10}, .kind = r2c}, by_messages);
  expect_right(world(), {.shape = {17}, .batch = 6}, by_messages);
}

}  // namespace
}  // namespace wefft::test
