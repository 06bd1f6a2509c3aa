// The command under an MPI launcher.

#include "planner/json_text.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

class MpiCommand : public ShellTest {
 protected:
  void SetUp() override { skip_without(Device::cpu); }

  // The last of four processes works in the folder "other", as if its node had another disk.
  Outcome with_one_rank_elsewhere(const std::string& command) const {
    write("elsewhere.sh", R"([ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" != 3 ] || cd other; exec "$@")");
    return shell("mkdir -p other && launch 4 sh elsewhere.sh " + command);
  }
};

TEST_F(MpiCommand, RunsWithEachRankOnItsOwnBlock) {
  const Problem problem{.shape = {5, 7, 6}, .kind = r2c};
  const Field source = random_source(problem, Direction::forward, 1);
  save("a.npy", source, false);
  const Outcome outcome = shell("launch 4 wefft run --device cpu --kind r2c --decomposition 2x2 -i a.npy -o a.npy");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "wrote"), 1) << outcome;
  EXPECT_TRUE(holds("a.npy", reference_dft(problem, Direction::forward, source), "<c16"));
  EXPECT_EQ(files(), std::set<std::string>{"a.npy"});
}

TEST_F(MpiCommand, ChecksWithAnEmptyRank) {
  const Outcome outcome = shell("launch 4 wefft check --device cpu --shape 3x5x4 --decomposition slab");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "  ok\n"), 2) << outcome;
}

TEST_F(MpiCommand, PlansForTheJobAndPrintsOnce) {
  const nlohmann::json json =
      parse_json(shell("launch 3 wefft plan --device cpu --shape 8x8 --json").out, "the output");
  EXPECT_EQ(json["ranks"], 3);
  EXPECT_EQ(json["choices"]["transport"], "peer");
}

TEST_F(MpiCommand, ABadRequestGivesOneMessage) {
  EXPECT_TRUE(fails(shell("launch 2 wefft check --shap 8x8"), 2, {"--shap"}));
  EXPECT_TRUE(fails(shell("launch 2 wefft check --shape 8x8 --ranks 3"), 2, {"--ranks is 3", "2 processes"}));
}

TEST_F(MpiCommand, AFileErrorOnOneRankEndsThemAll) {
  save("a.npy", Field(1, {4, 4}), true);
  write("b.npy", "precious");
  const std::string command = "wefft run --device cpu --input a.npy --output b.npy";
  EXPECT_TRUE(fails(with_one_rank_elsewhere(command), 2, {"rank 3", "a.npy"}));
  EXPECT_EQ(read("b.npy"), "precious");
}

TEST_F(MpiCommand, RefusesProcessesThatMpiDidNotJoin) {
  EXPECT_TRUE(fails(shell("launch 1 env OMPI_COMM_WORLD_SIZE=2 wefft plan --shape 8x8"), 1, {"started 2 processes"}));
}

}  // namespace
}  // namespace wefft::test
