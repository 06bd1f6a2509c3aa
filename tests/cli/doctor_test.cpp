// The topology and the bandwidths that `wefft doctor` prints.

#include <fmt/core.h>

#include <sstream>

#include "build_config.hpp"
#include "cli/machine/link_meter.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/forwarding_backend.hpp"

namespace wefft::test {
namespace {

using Lines = std::vector<std::string>;

// Such as "0 -> 1 mpi, staged", for each pair that has a bandwidth and a right result.
Lines measured_pairs(const Outcome& outcome) {
  Lines pairs;
  std::istringstream lines(outcome.out);
  for (std::string line; std::getline(lines, line);) {
    if (!line.ends_with(" GB/s  ok")) continue;
    std::istringstream words(line);
    std::string pair;
    for (std::string word; words >> word && word.find('.') == std::string::npos;) pair += " " + word;
    pairs.push_back(pair.substr(1));
  }
  return pairs;
}

class Doctor : public ShellTest {
 protected:
  void SetUp() override { skip_without(Device::cpu); }

  // Trying the host's compiler is most of the command's time, and the links need none.
  Outcome doctor(const std::string& launcher, std::string_view machine, const std::string& flags) const {
    write("m.json", machine);
    return shell(fmt::format("WEFFT_CXX=false {} wefft doctor --machine m.json {}", launcher, flags));
  }
};

TEST_F(Doctor, MeasuresTheRanksOfOneProcess) {
  const Outcome outcome = doctor("", R"({"ranks_per_peer_group": 2})", "--device cpu --ranks 3");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(measured_pairs(outcome), (Lines{"0 -> 1 peer", "0 -> 2 copy", "1 -> 2 copy"})) << outcome;
}

TEST_F(Doctor, SaysThatItSamplesALargeJob) {
  const Outcome outcome = doctor("", R"({"ranks": 17, "ranks_per_node": 1})", "--device cpu");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "a sample"), 1);
  EXPECT_EQ(measured_pairs(outcome).size(), 16) << outcome;
}

TEST_F(Doctor, SaysWhyATransportCannotWork) {
  const std::string nodes = R"({"ranks": 2, "ranks_per_node": 1})";
  EXPECT_TRUE(fails(doctor("", nodes, "--device cpu --transport peer"), 1, {"ranks 0 and 1", "different nodes"}));
  EXPECT_TRUE(fails(doctor("", nodes, "--device cpu --transport nccl"), 1, {"nccl", "in one process"}));
}

class GpuDoctor : public Doctor {
 protected:
  void SetUp() override { skip_without(Device::gpu); }
};

TEST_F(GpuDoctor, MeasuresTheRanksOfOneProcess) {
  const Outcome outcome = doctor("", "{}", "--device gpu --ranks 2 --transport copy");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "rank 0  peer group 0  GPU 0, "), 1) << outcome;
  EXPECT_EQ(measured_pairs(outcome), Lines{"0 -> 1 copy"}) << outcome;
}

#if WEFFT_HAVE_MPI
TEST_F(Doctor, ShowsTheTopologyAndEachPairOfAJob) {
  const std::string machine = R"({"ranks_per_node": 3, "peer_group_of_rank": [0, 0, 1, 2], "gpu_aware_mpi": false})";
  const Outcome outcome = doctor("launch 4", machine, "--device cpu");
  ASSERT_TRUE(succeeds(outcome));
  const std::string host = shell("uname -n").out;
  const std::string nodes = fmt::format(
      "  node 0: {0}"
      "    rank 0  peer group 0  CPU\n"
      "    rank 1  peer group 0  CPU\n"
      "    rank 2  peer group 1  CPU\n"
      "    ranks 0 and 2 are not peers: the machine puts them in different peer groups\n"
      "  node 1: {0}"
      "    rank 3  peer group 2  CPU\n",
      host);
  EXPECT_EQ(occurrences(outcome.out, nodes), 1) << outcome;
  EXPECT_EQ(occurrences(outcome.out, "a job of 4 processes"), 1);
  EXPECT_EQ(measured_pairs(outcome), (Lines{"0 -> 1 peer", "0 -> 2 mpi, staged", "0 -> 3 mpi, staged",
                                            "1 -> 2 mpi, staged", "1 -> 3 mpi, staged", "2 -> 3 mpi, staged"}));
}

TEST_F(Doctor, MeasuresTheTransportThatIsAskedFor) {
  const Outcome outcome = doctor("launch 2", "{}", "--device cpu --transport mpi --timeout inf");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(measured_pairs(outcome), Lines{"0 -> 1 mpi, direct"}) << outcome;
}

TEST_F(GpuDoctor, MeasuresEachPairOfAJob) {
  const Outcome outcome = doctor("launch 3", R"({"ranks_per_node": 2})", "--device gpu --timeout 30");
  ASSERT_TRUE(succeeds(outcome));
  const Lines pairs = measured_pairs(outcome);
  ASSERT_EQ(pairs.size(), 3) << outcome;
  EXPECT_EQ(pairs[0] == "0 -> 1 peer", occurrences(outcome.out, "are not peers") == 0) << outcome;
  EXPECT_EQ(pairs[2] == "1 -> 2 nccl", occurrences(outcome.out, "every rank can use it") == 1) << outcome;
}
#endif

TEST(PairsToMeasure, AreAllOfASmallJobAndSpreadOverALargeOne) {
  EXPECT_EQ(pairs_to_measure({.ranks = 16}).size(), 120);
  const std::vector<RankPair> sample = pairs_to_measure({.ranks = 4096, .nodes = Groups::of_size(4)});
  ASSERT_EQ(sample.size(), 3 + 16);
  EXPECT_EQ(sample[2], (RankPair{0, 3}));
  EXPECT_EQ(sample[3], (RankPair{0, 4}));
  EXPECT_EQ(sample.back(), (RankPair{0, 4092}));
}

// The CPU back end, with messages that lose their last element.
class LossyBackend : public ForwardingBackend {
 public:
  using ForwardingBackend::ForwardingBackend;

  std::unique_ptr<Executable> prepare(const std::vector<Program>& programs) override {
    programs_ = programs;
    for (Step& step : programs_.front().steps) {
      if (auto* exchange = std::get_if<ExchangeStep>(&step.work)) --exchange->sends.at(0).piece.box.extent[0];
    }
    return ForwardingBackend::prepare(programs_);
  }

 private:
  std::vector<Program> programs_;
};

TEST_F(Doctor, NoticesALinkThatLosesData) {
  const Context context = Context::cpu(2);
  LinkMeter meter(context, Transport::copy);
  const LinkReading sound = meter.measure({0, 1});
  EXPECT_TRUE(sound.is_right);
  EXPECT_GT(sound.bytes_per_second, 0);

  detail::ContextState& state = *detail::Access::state(context);
  state.backend = std::make_unique<LossyBackend>(state.team);
  EXPECT_FALSE(meter.measure({0, 1}).is_right);
}

}  // namespace
}  // namespace wefft::test
