// A message with more bytes than an int can count, from one process to another.
#include <thread>
#include <vector>

#include "planner/problem/machine_json.hpp"
#include "runtime/backend/mpi_exchanges.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"

namespace wefft::test {
namespace {

class HugeMessage : public MpiTest {
 protected:
  static constexpr Index kBytes = (Index{2} << 30) + (3 << 20) + 48;

  void SetUp() override {
    if (WEFFT_SANITIZE) GTEST_SKIP() << "the address sanitizer would take too much memory";
    MpiTest::SetUp();
  }

  // Rank 0 sends all of its workspace, and rank 1 receives it.
  static Program one_message() {
    Program program;
    program.rank = rank();
    program.ranks = ranks();
    const Box box{{0}, {kBytes / Element().bytes()}};
    program.values.push_back({"message", Element(), box, volume(box)});
    ExchangeStep exchange{Transport::mpi, {}, {}};
    if (rank() < 2)
      (rank() == 0 ? exchange.sends : exchange.receives).push_back({1 - rank(), {box, rank(), 0, 0, {1}}});
    program.steps.emplace_back().work = exchange;
    return program;
  }

  // Only these words are written and read, each with its own offset. They fall in every staged segment, at ever other
  // places, and on both sides of each GiB.
  static std::vector<Index> marks() {
    std::vector<Index> offsets{kBytes - 8};
    for (Index offset = 0; offset < kBytes; offset += (2 << 20) - 4'104) offsets.push_back(offset);
    for (Index edge : {Index{1} << 30, Index{2} << 30}) offsets.insert(offsets.end(), {edge - 8, edge});
    return offsets;
  }

  static void expect_arrival(const std::vector<Scratch>& scratch, bool staged) {
    detail::ContextState& context = *detail::Access::state(world());
    wefft::Backend& backend = *context.backend;
    const std::vector<Program> programs{one_message()};
    std::byte* const message = scratch.front().values.get();
    for (Index offset : rank() < 2 ? marks() : std::vector<Index>()) {
      const Index word = rank() == 0 ? offset + 1 : -1;
      backend.copy(0, message + offset, &word, sizeof word);
    }
    MPI_Barrier(MPI_COMM_WORLD);

    MpiExchanges exchanges(context.team, backend, {programs, scratch, {}}, staged, kNoPlan);
    for (exchanges.start(0); !exchanges.is_done();) {
      if (!exchanges.advance()) std::this_thread::yield();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank() != 1) return;
    std::vector<Index> wrong;
    for (Index offset : marks()) {
      Index word = 0;
      backend.copy(0, &word, message + offset, sizeof word);
      if (word != offset + 1) wrong.push_back(offset);
    }
    EXPECT_EQ(wrong, std::vector<Index>())
        << (staged ? "the staged" : "the direct") << " message is wrong at these offsets";
  }
};
WEFFT_TEST_ON(kEachDevice, HugeMessage);

// One test, since most of the time goes into touching the memory first.
TEST_P(HugeMessage, ArrivesStagedAndDirectlyWhereTheMpiCan) {
  const std::vector<Scratch> scratch{{detail::Access::state(world())->backend->allocate(0, rank() < 2 ? kBytes : 0)}};
  expect_arrival(scratch, /*staged=*/true);
  if (parse_machine(world().machine()).gpu_aware_mpi.value()) expect_arrival(scratch, /*staged=*/false);
}

}  // namespace
}  // namespace wefft::test
