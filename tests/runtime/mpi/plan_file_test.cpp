// Plan files between processes.
#include "codegen/files.hpp"
#include "tests/plan_files/same_bits.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

class PlanFiles : public MpiTest {
 protected:
  void SetUp() override {
    if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "this build has no CUDA";
    MpiTest::SetUp();
  }

  /// Each process has a folder of its own, so only the first has the file.
  void compile_for(const Context& context) const {
    if (rank() == 0) compile_plan(file_, pencils(), {.machine = context.machine()});
  }

  static constexpr const char* kTwoNodes = R"({"ranks_per_node": 2, "nccl": false})";

  ScratchFolder folder_{testing::TempDir()};
  std::filesystem::path file_ = folder_.path() / "a.plan";
};
WEFFT_TEST_ON(kEachDevice, PlanFiles);

TEST_P(PlanFiles, AreReadByTheFirstRankAndGiveTheSameBits) {
  for (const char* machine : {"", kTwoNodes}) {
    const Context& context = world(machine);
    compile_for(context);
    const std::filesystem::path cache = folder_.path() / "cache";
    Plan loaded = [&] {
      std::optional<ScopedVariable> no_kernels;
      if (on_gpu()) no_kernels.emplace("WEFFT_CACHE_DIR", cache);
      return Plan::load(context, file_);
    }();
    EXPECT_FALSE(std::filesystem::exists(cache));
    expect_bits_of_a_fresh_plan(context, loaded, pencils());
  }
}

TEST_P(PlanFiles, AreRefusedOnAllRanks) {
  const Context& context = world();
  EXPECT_TRUE(throws<BadRequest>([&] { Plan::load(context, file_); }, {"No such file"}));
  compile_for(context);
  EXPECT_TRUE(throws<BadRequest>([&] { Plan::load(world(kTwoNodes), file_); }, {"made for", "on different nodes"}));

  constexpr std::size_t kBytes = 1 << 16;
  GuardedArray memory(context, {kBytes});
  const Workspace borrowed(context, {memory.data()}, kBytes);
  EXPECT_TRUE(throws<BadRequest>([&] { Plan::load(context, file_, borrowed); }, {"made for", "is borrowed"}));
}

}  // namespace
}  // namespace wefft::test
