// Ranks begin with different peers, so that no rank's links have them all at once.
#include <set>

#include "codegen/kernel_launch.hpp"
#include "planner/emit/turns.hpp"
#include "tests/planner/programs.hpp"

namespace wefft::test {
namespace {

constexpr int kRanks = 4;

Programs columns_to_rows(Transport transport) {
  Problem problem{.shape = {256, 256}, .kind = Kind::none, .decomposition = {1, kRanks}, .whole_axis = 1};
  return all_programs(make_blueprint(problem, Setting{}.machine(kRanks), {.transport = transport}));
}

TEST(Turns, CopiedMessagesGoToEachRankFromOneAtATime) {
  for (const Program& program : columns_to_rows(Transport::copy)) {
    const auto exchange = std::ranges::find_if(program.steps, &Step::is_exchange);
    ASSERT_NE(exchange, program.steps.end());
    const std::vector<Message>& sends = std::get<ExchangeStep>(exchange->work).sends;
    ASSERT_GE(count(sends), kRanks - 1);
    for (int turn = 0; turn < count(sends); ++turn) EXPECT_EQ(sends[turn].peer, (program.rank + 1 + turn) % kRanks);
  }
}

TEST(Turns, ACopyKernelBeginsWithTheRowsOfTheNextRank) {
  const Programs programs = columns_to_rows(Transport::peer);
  for (const Program& program : programs) {
    const Step& step = program.steps.front();
    EXPECT_NE(generate_kernel(step).text.find("Rotated<CopyRows<"), std::string::npos);
    const KernelLaunch launch = make_launch(step);
    EXPECT_EQ(launch.arguments.words.back(), launch.blocks / kRanks * ((program.rank + 1) % kRanks));
    expect_same_kernels(programs.front(), program);
  }
}

TEST(Turns, RanksOutsideAGroupSpreadOverIt) {
  const std::vector<int> group{4, 5, 6, 7};
  std::set<int> firsts;
  for (int rank = 0; rank < count(group); ++rank) firsts.insert(*first_turn(group, std::identity{}, rank));
  EXPECT_EQ(firsts.size(), group.size());
}

}  // namespace
}  // namespace wefft::test
