// Jobs in which one rank is lost, or makes other calls. Each is a run of failure_job.cpp, which makes the checks that
// need its context.
#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>

#include "tests/runtime/common.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

constexpr int kProcesses = 4;
constexpr int kTimedOut = 124;

bool is_running(int process) {
  std::string number;
  std::string name;
  char state = 'Z';
  std::ifstream(fmt::format("/proc/{}/stat", process)) >> number >> name >> state;
  return name == "(failure_job)" && state != 'Z';
}

class LostRank : public BackendTest {
 protected:
  static void expect_others_to_report(const std::string& transport, const std::string& fault) {
    const bool on_gpu = GetParam().device == Device::gpu;
    if (transport.ends_with("nccl") && !(on_gpu && WEFFT_HAVE_NCCL)) GTEST_SKIP() << "there is no NCCL here";
    if (fault.ends_with("replayed") && !on_gpu) GTEST_SKIP() << "only a GPU has graphs";
    const ScopedVariable mpiexec("WEFFT_MPIEXEC", WEFFT_MPIEXEC);
    const ScopedVariable programs("PROGRAMS", this_program().parent_path());
    const ScopedVariable launcher("LAUNCHER", this_program().parent_path() / WEFFT_RELATIVE_LAUNCHER);
    const std::string command =
        fmt::format(R"(WEFFT_LAUNCH_SURVIVE=1 WEFFT_LAUNCH_TIMEOUT="${{WEFFT_LAUNCH_TIMEOUT:-90}}" "$LAUNCHER" {} )"
                    R"("$PROGRAMS/failure_job" {} {} {} 2>&1)",
                    kProcesses, on_gpu ? "gpu" : "cpu", transport, fault);
    std::FILE* job = popen(command.c_str(), "r");
    ASSERT_NE(job, nullptr);
    std::string output;
    for (int letter = 0; (letter = std::fgetc(job)) != EOF;) output += static_cast<char>(letter);
    const int status = pclose(job);
    SCOPED_TRACE(output);
    // Launchers differ in what else they make of a job that lost a process.
    EXPECT_LT(WEXITSTATUS(status), kTimedOut) << "the job did not end by itself";

    int started = 0;
    int passed = 0;
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
      if (int process = 0; std::sscanf(line.c_str(), "process %d", &process) == 1) {
        ++started;
        EXPECT_FALSE(is_running(process)) << "process " << process << " was left behind";
      } else if (line.starts_with("rank ") && line.find(" passed: ") != std::string::npos) {
        ++passed;
        std::puts(line.c_str());
      }
    }
    EXPECT_EQ(output.find("Failure"), std::string::npos);
    EXPECT_EQ(started, kProcesses);
    EXPECT_EQ(passed, kProcesses - 1);
  }
};
WEFFT_TEST_ON(kEachDevice, LostRank);

TEST_P(LostRank, KilledWithPeer) { expect_others_to_report("peer", "killed"); }
TEST_P(LostRank, KilledWithNccl) { expect_others_to_report("nccl", "killed"); }
TEST_P(LostRank, KilledWithMpi) { expect_others_to_report("mpi", "killed"); }
TEST_P(LostRank, KilledWithPeerAndNccl) { expect_others_to_report("peer+nccl", "killed"); }
TEST_P(LostRank, KilledWithPeerAndMpi) { expect_others_to_report("peer+mpi", "killed"); }
TEST_P(LostRank, StalledWithPeer) { expect_others_to_report("peer", "stalled"); }
TEST_P(LostRank, StalledWithNccl) { expect_others_to_report("nccl", "stalled"); }
TEST_P(LostRank, StalledWithMpi) { expect_others_to_report("mpi", "stalled"); }
TEST_P(LostRank, StalledWithPeerAndNccl) { expect_others_to_report("peer+nccl", "stalled"); }
TEST_P(LostRank, StalledWithPeerAndMpi) { expect_others_to_report("peer+mpi", "stalled"); }
TEST_P(LostRank, AbsentFromPlanning) { expect_others_to_report("peer", "absent"); }
TEST_P(LostRank, StalledInAReplayWithPeer) { expect_others_to_report("peer", "stalled replayed"); }
TEST_P(LostRank, StalledInAReplayWithPeerAndNccl) { expect_others_to_report("peer+nccl", "stalled replayed"); }
TEST_P(LostRank, ClosedWithPeer) { expect_others_to_report("peer", "closed"); }
TEST_P(LostRank, ClosedWithMpi) { expect_others_to_report("mpi", "closed"); }
TEST_P(LostRank, ClosedInAReplayWithNccl) { expect_others_to_report("nccl", "closed replayed"); }
TEST_P(LostRank, ClosedInAReplayWithPeer) { expect_others_to_report("peer", "closed replayed"); }
TEST_P(LostRank, FinalizedWithPeer) { expect_others_to_report("peer", "finalized"); }
TEST_P(LostRank, InterruptedWithPeer) { expect_others_to_report("peer", "interrupted"); }
TEST_P(LostRank, RunsAnotherPlanWithPeer) { expect_others_to_report("peer", "other-plan"); }
TEST_P(LostRank, RunsAnotherPlanWithMpi) { expect_others_to_report("mpi", "other-plan"); }
TEST_P(LostRank, RunsAnotherPlanWithPeerAndNccl) { expect_others_to_report("peer+nccl", "other-plan"); }
TEST_P(LostRank, ReplaysAnotherPlanWithNccl) { expect_others_to_report("nccl", "other-plan replayed"); }
TEST_P(LostRank, RunsTheOtherDirectionWithPeerAndMpi) { expect_others_to_report("peer+mpi", "other-direction"); }
TEST_P(LostRank, RunsTheOtherDirectionWithNccl) { expect_others_to_report("nccl", "other-direction"); }
TEST_P(LostRank, PlansWhileTheOthersRun) { expect_others_to_report("peer", "planning"); }

}  // namespace
}  // namespace wefft::test
