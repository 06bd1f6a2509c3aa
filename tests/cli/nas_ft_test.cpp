#include "build_config.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {
namespace {

template <Device device>
class NasFtOn : public ShellTest {
 protected:
  void SetUp() override { skip_without(device); }

  void expect_verified(const std::string& command) const {
    if (command.starts_with("launch") && WEFFT_HAVE_MPI == 0) GTEST_SKIP() << "this build has no MPI";
    const Outcome outcome = shell(command);
    EXPECT_TRUE(succeeds(outcome));
    EXPECT_EQ(occurrences(outcome.out, "i  as published"), 2) << outcome;
    EXPECT_EQ(occurrences(outcome.out, "Verified."), 1) << outcome;
  }
};

using NasFt = NasFtOn<Device::cpu>;
using GpuNasFt = NasFtOn<Device::gpu>;

TEST_F(NasFt, ClassSOnFourLocalRanks) { expect_verified("nas_ft --class S --device cpu --ranks 4"); }

TEST_F(NasFt, ClassSOnFourProcesses) { expect_verified("launch 4 nas_ft --class S --device cpu --decomposition 2x2"); }

TEST_F(NasFt, RefusesWhatItCannotDo) {
  EXPECT_EQ(shell("nas_ft --class D").status, 2);
  EXPECT_EQ(shell("nas_ft --device cpu --ranks 4 --decomposition 2x3").status, 2);
  EXPECT_EQ(shell("CUDA_VISIBLE_DEVICES= nas_ft --device gpu").status, 1);
}

TEST_F(GpuNasFt, ClassAOnEightLocalRanks) { expect_verified("nas_ft --class A --device gpu --ranks 8"); }

TEST_F(GpuNasFt, ClassAOnFourProcesses) {
  expect_verified("launch 4 nas_ft --class A --device gpu --decomposition 2x2");
}

}  // namespace
}  // namespace wefft::test
