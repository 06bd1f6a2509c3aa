// Jobs in which one process stops answering.

#include <fmt/core.h>

#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {
namespace {

class StalledJob : public ShellTest {
 protected:
  void SetUp() override {
    skip_without(Device::cpu);
    // It may run again as the job is ended, and the first time is the one that counts.
    write("stop.sh", "#!/bin/sh\ndate +%s.%N >>stalled; kill -STOP $(cat pid)");
  }

  // Process `victim` leaves its id in "pid", and runs `first` before the command.
  Outcome job(int victim, const std::string& first, const std::string& command,
              const std::string& reader = "cat") const {
    write("rank.sh", fmt::format(R"(if [ "${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}" = {} ]; then echo $$ >pid; {}; fi
                                    exec wefft {} --device cpu --timeout {})",
                                 victim, first, command, timeout_seconds));
    return shell(fmt::format(R"(chmod +x stop.sh; export WEFFT_LAUNCH_TIMEOUT=30
                                {{ launch {} sh rank.sh; echo $? >status; date +%s.%N >ended; }} | {{ {}; }}
                                exit $(cat status))",
                             processes, reader));
  }

  void expect_timely_end(const Outcome& outcome) const {
    ASSERT_EQ(outcome.status, 1) << outcome;
    EXPECT_LT(std::stod(read("ended")) - std::stod(read("stalled")), timeout_seconds + 5);
    const int reasons = occurrences(outcome.err, "wefft: ");
    EXPECT_GE(reasons, 1) << outcome;
    EXPECT_LE(reasons, processes) << outcome;
    EXPECT_GE(occurrences(outcome.err, fmt::format("waited {} s", timeout_seconds)), 1) << outcome;
    EXPECT_EQ(occurrences(outcome.err, "context has failed"), 0) << "a reason was repeated: " << outcome;
  }

  int processes = 3;
  int timeout_seconds = 2;
};

TEST_F(StalledJob, EndsWhenARankIsStoppedWhileMessagesTravel) {
  // The first bandwidth is out, and nine are to come. Before that, the others wait while rank 0 tries the compilers.
  processes = 5;
  timeout_seconds = 4;
  expect_timely_end(job(0, "export WEFFT_CXX=false", "doctor --transport mpi", "grep -m1 GB/s && ./stop.sh; cat"));
}

TEST_F(StalledJob, EndsWhenARankIsStoppedWhileItPlans) {
  // It is stopped by what it takes for its compiler.
  expect_timely_end(job(0, "export WEFFT_CXX=./stop.sh WEFFT_CACHE_DIR=$PWD/cache", "check --shape 4x4"));
}

TEST_F(StalledJob, EndsWhenARankNeverReachesTheContext) {
  // It reads its problem from a pipe that nobody writes.
  write("p.json", R"({"shape": [4, 4]})");
  expect_timely_end(job(1, "date +%s.%N >stalled; mkdir other; cd other; mkfifo p.json", "check --problem p.json"));
}

TEST_F(StalledJob, EndsWhenARankNeverStartsMpi) {
  const Outcome outcome = job(1, "./stop.sh", "check --shape 4x4");
  expect_timely_end(outcome);
  EXPECT_GE(occurrences(outcome.err, "to start MPI"), 1) << outcome;
}

}  // namespace
}  // namespace wefft::test
