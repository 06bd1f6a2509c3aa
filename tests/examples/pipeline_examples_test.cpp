// The programs of examples/pipelines, against analytic solutions and the values that other codes publish.
#include <cmath>
#include <numbers>
#include <sstream>

#include "build_config.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {
namespace {

// The number after `label`, which starts a line. NaN fails every comparison.
double printed(const Outcome& outcome, const std::string& label) {
  const std::size_t at = outcome.out.find('\n' + label + ' ');
  return at == std::string::npos ? NAN : std::stod(outcome.out.substr(at + 1 + label.size()));
}

class Example : public ShellTest, public testing::WithParamInterface<Backend> {
 protected:
  void SetUp() override { skip_without(GetParam().device); }

  Outcome run(const std::string& command) const {
    Outcome outcome = shell(command + (GetParam().device == Device::gpu ? " --device gpu" : " --device cpu"));
    EXPECT_TRUE(succeeds(outcome));
    return outcome;
  }

  // spectralDNS's test.
  void expect_taylor_green(const std::string& command) const {
    const Outcome outcome = run(command + " --points 32 --viscosity 0.000625 --dt 0.01 --steps 10");
    EXPECT_NEAR(printed(outcome, "energy"), 0.124953117517, 1e-11);
    EXPECT_NEAR(printed(outcome, "enstrophy"), 0.375249930801, 1e-9);
  }

  // DFTK's test.
  void expect_silicon(const std::string& command) const {
    const Outcome outcome = run(command);
    EXPECT_EQ(printed(outcome, "plane waves"), 1639);
    EXPECT_NEAR(printed(outcome, "band 1:"), -4.087198659513, 5e-7);
    EXPECT_NEAR(printed(outcome, "band 2:"), -4.085326314829, 5e-7);
    EXPECT_NEAR(printed(outcome, "band 3:"), -0.506869382308, 5e-7);
  }
};
WEFFT_TEST_ON(kEachDevice, Example);

TEST_P(Example, PeriodicPoissonIsRightToRounding) {
  EXPECT_LT(printed(run("poisson_periodic --ranks 4"), "error"), 1e-14);
}

TEST_P(Example, ChannelPoissonIsOfSecondOrder) {
  const double coarse = printed(run("poisson_channel --cells 32"), "error");
  const double fine = printed(run("poisson_channel --cells 64 --ranks 4"), "error");
  EXPECT_NEAR(std::log2(coarse / fine), 2, 0.02);
  EXPECT_LT(fine, 1e-3);
}

TEST_P(Example, ParticleMeshEwaldMatchesRockSaltAndTheDirectSum) {
  const Outcome outcome = run(WEFFT_HAVE_MPI ? "launch 4 particle_mesh_ewald" : "particle_mesh_ewald --ranks 4");
  EXPECT_NEAR(printed(outcome, "madelung"), 1.747564594633182, 1e-10);
  // Coulomb's energy scales as one over the length.
  EXPECT_NEAR(printed(outcome, "virial trace"), printed(outcome, "energy"), 1e-8);
  EXPECT_LT(printed(outcome, "force error"), 1e-8);
  EXPECT_LT(printed(outcome, "virial error"), 1e-8);
}

TEST_P(Example, TheSpeedLimitsTheTimeStep) {
  // The vortex starts with |u| + |v| up to 1.
  EXPECT_NEAR(printed(run("navier_stokes --points 8 --steps 1 --dt 9 --cfl 0.1"), "time"), 0.1 * std::numbers::pi / 4,
              1e-6);
}

TEST_P(Example, TaylorGreenOnOneRank) { expect_taylor_green("navier_stokes"); }

TEST_P(Example, TaylorGreenOnFourRanks) { expect_taylor_green("navier_stokes --ranks 4"); }

TEST_P(Example, TaylorGreenSpectrumOnFourProcessesStartsInOneShell) {
  if (!WEFFT_HAVE_MPI) GTEST_SKIP() << "this build has no MPI";
  const Outcome outcome = run("launch 4 navier_stokes --steps 1 --dt 1e-12 --spectrum spectrum.txt");
  EXPECT_NEAR(printed(outcome, "enstrophy"), 3.0 / 8, 1e-12);
  EXPECT_EQ(occurrences(read("spectrum.txt"), "\n"), 16);
  std::istringstream spectrum(read("spectrum.txt"));
  double energy = 0;
  for (int shell = 0; spectrum >> energy; ++shell) EXPECT_NEAR(energy, shell == 2 ? 0.125 : 0, 1e-20) << shell;
}

TEST_P(Example, SiliconOnFourRanks) { expect_silicon("silicon --ranks 4"); }

TEST_P(Example, SiliconOnFourProcesses) {
  if (!WEFFT_HAVE_MPI) GTEST_SKIP() << "this build has no MPI";
  expect_silicon("launch 4 silicon");
}

using ExampleFlags = ShellTest;

TEST_F(ExampleFlags, AreListedAndChecked) {
  EXPECT_EQ(occurrences(shell("navier_stokes --help").out, "--viscosity"), 1);
  for (const auto& [flags, phrase] : {std::pair{"--cells 4", "unknown flag '--cells'"},
                                      {"--points", "--points needs a value"},
                                      {"--device tpu", "choose auto, gpu or cpu"},
                                      {"--ranks 0", "it takes a positive number"},
                                      {"--ranks 4x", "it takes a positive number"},
                                      {"--ranks 2.5", "it takes a whole number"}}) {
    const Outcome outcome = shell(std::string("poisson_periodic ") + flags);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_EQ(occurrences(outcome.err, phrase), 1) << outcome;
  }
}

}  // namespace
}  // namespace wefft::test
