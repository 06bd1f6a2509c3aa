// Halos in the command, and the example.
#include "build_config.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {
namespace {

class HaloCommands : public ShellTest {
 protected:
  void SetUp() override {
    skip_without(Device::cpu);
    write("halo.json", R"({"shape": [12, 10, 14], "numbers": "real", "input": {"ghosts": [2]}, "halo": {}})");
    write("bits.json", R"({"shape": [8, 12], "element_bytes": 8, "input": {"ghosts": [4]}, "halo": {}})");
  }

  void expect_output(const std::string& command, std::string_view phrase, int times = 1) const {
    const Outcome outcome = shell(command);
    EXPECT_TRUE(succeeds(outcome));
    EXPECT_EQ(occurrences(outcome.out, phrase), times) << outcome;
  }
};

TEST_F(HaloCommands, PlanAndEmit) {
  expect_output("wefft plan --problem halo.json --ranks 4 --transport copy", "step 2: unpack");
  expect_output("wefft emit --problem halo.json --ranks 4 -o kernels", "wefft_add.cu");
  EXPECT_TRUE(fails(shell("wefft plan --problem bits.json --backward"), 2, {"not numbers"}));
}

TEST_F(HaloCommands, CheckTakesEachDirectionThatThereIs) {
  expect_output("wefft check --problem halo.json --ranks 4 --device cpu", "error 0.00e+00", 2);
  if (WEFFT_HAVE_MPI) expect_output("launch 3 wefft check --problem halo.json --device cpu", "error 0.00e+00", 2);
  expect_output("wefft check --problem bits.json --ranks 2 --device cpu", "  ok", 1);
  EXPECT_TRUE(fails(shell("wefft check --problem bits.json --device cpu --backward"), 2, {"not numbers"}));
}

TEST_F(HaloCommands, BenchChecksAndTimesEachKernel) {
  expect_output("wefft bench --problem halo.json --ranks 4 --device cpu --backward --json", "_share_of_copy", 2);
}

// The model keeps copies, with their two kernels more, from being timed unless they are the start.
TEST_F(HaloCommands, TuneTimesTwoTransports) {
  write("start.json", R"({"transport": "copy"})");
  const Outcome outcome =
      shell("WEFFT_TUNING_DIR=tunings wefft tune --problem halo.json --ranks 4 --device cpu --start start.json --json");
  EXPECT_TRUE(succeeds(outcome));
  for (const char* name : {R"("default")", R"("copy")"}) EXPECT_GT(occurrences(outcome.out, name), 0) << outcome;
}

TEST_F(HaloCommands, RunRefusesSinceAFileHasNoGhosts) {
  write("in.npy",
        npy_bytes("{'descr': '<f8', 'fortran_order': False, 'shape': (8, 12), }", std::string(8 * 12 * 8, 0)));
  EXPECT_TRUE(
      fails(shell("wefft run --problem bits.json --input in.npy --output out.npy"), 2, {"halo", "wefft check"}));
}

TEST_F(HaloCommands, TheLatticeStencilVerifies) {
  expect_output("CUDA_VISIBLE_DEVICES= lattice_stencil 4", "Verified.");
  if (WEFFT_HAVE_MPI) expect_output("CUDA_VISIBLE_DEVICES= launch 2 lattice_stencil", "Verified.");
  EXPECT_EQ(shell("lattice_stencil many").status, 2);
}

class GpuHaloCommands : public HaloCommands {
 protected:
  void SetUp() override { skip_without(Device::gpu); }
};

TEST_F(GpuHaloCommands, TheLatticeStencilVerifies) {
  expect_output("lattice_stencil 16", "Verified.");
  if (WEFFT_HAVE_MPI) expect_output("launch 4 lattice_stencil", "Verified.");
}

}  // namespace
}  // namespace wefft::test
