// The command under an MPI launcher.

#include <map>
#include <numeric>
#include <sstream>

#include "planner/base/json_text.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/process.hpp"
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

// NFS writes whole pages back, so nodes that shared one would undo each other's writes.
TEST_F(MpiCommand, WritesEachPageFromOneProcess) {
  constexpr Index kLargestPage = 1 << 16;
  // Each rank has some columns of every row, and gathers its 5 MiB of the file in two steps.
  std::vector<std::int64_t> counting(1201 * 1401);
  std::iota(counting.begin(), counting.end(), 1);
  const std::string file = npy_bytes("{'descr': '<i8', 'fortran_order': False, 'shape': (1201, 1401), }",
                                     {reinterpret_cast<const char*>(counting.data()), 8 * counting.size()});
  write("a.npy", file);
  const ScopedVariable logger("LOGGER", WEFFT_WRITE_LOG);
  ASSERT_TRUE(succeeds(
      shell(R"(WRITE_LOG=log ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" launch 3 env LD_PRELOAD="$LOGGER" )"
            "wefft run --device cpu --kind none --decomposition 1x3 --output-distribution input -i a.npy -o b.npy")));
  EXPECT_TRUE(read("b.npy") == file);

  std::map<Index, int> writer_of_page;
  std::set<int> writers;
  Index written = 0;
  std::istringstream log(read("log"));
  int process = 0;
  for (Index offset = 0, bytes = 0; log >> process >> offset >> bytes; written += bytes) {
    writers.insert(process);
    for (Index page = offset / kLargestPage; page <= (offset + bytes - 1) / kLargestPage; ++page)
      ASSERT_EQ(writer_of_page.try_emplace(page, process).first->second, process) << "page " << page;
  }
  EXPECT_EQ(written, std::ssize(file));
  EXPECT_EQ(writers.size(), 3U);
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
