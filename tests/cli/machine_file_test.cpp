// The flags that describe the machine and what travels over its links.

#include "planner/base/json_text.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {
namespace {

class MachineFlag : public ShellTest {
 protected:
  Outcome plan(std::string_view machine, const std::string& flags = "") const {
    write("m.json", machine);
    return shell("wefft plan --shape 16x16x16 --machine m.json " + flags);
  }

  nlohmann::json choices(std::string_view machine, const std::string& flags = "") const {
    const Outcome outcome = plan(machine, flags + " --json");
    EXPECT_TRUE(succeeds(outcome));
    return parse_json(outcome.out, "the output")["choices"];
  }
};

TEST_F(MachineFlag, SeveralNodesMeanProcesses) {
  const std::string nodes = R"({"ranks": 8, "ranks_per_node": 4})";
  EXPECT_EQ(choices(nodes)["transport"], "peer+nccl");
  EXPECT_EQ(choices(nodes, "--device cpu")["transport"], "peer+mpi");
  EXPECT_EQ(choices(nodes, "--transport peer+copy")["transport"], "peer+copy");
  EXPECT_EQ(choices(R"({"ranks": 8, "ranks_per_node": 1, "nccl": false})")["transport"], "mpi");
  EXPECT_EQ(choices(R"({"ranks": 8, "ranks_per_peer_group": 4})")["transport"], "peer+copy");
  EXPECT_TRUE(fails(plan(nodes, "--transport peer"), 1, {"different nodes"}));
}

TEST_F(MachineFlag, GivesRanksAndArchUnlessFlagsDo) {
  const std::string machine = R"({"ranks": 8, "arch": "sm_80"})";
  EXPECT_EQ(occurrences(plan(machine).out, "of 8 on the grid 8, for sm_80"), 1);
  EXPECT_EQ(occurrences(plan(machine, "--arch sm_100").out, "for sm_100"), 1);
  EXPECT_EQ(occurrences(plan(R"({"ranks_per_node": 2})", "--ranks 6").out, "rank 0 of 6"), 1);
  EXPECT_TRUE(fails(plan(machine, "--ranks 4"), 2, {"m.json", "8 ranks", "there are 4"}));
}

TEST_F(MachineFlag, TakesWhatPeopleType) {
  const Outcome clean = plan(R"({"ranks":4,"ranks_per_node":2})");
  ASSERT_TRUE(succeeds(clean));
  EXPECT_EQ(plan("\xEF\xBB\xBF// ours\r\n{\"ranks_per_node\": 2, /* small */\r\n\"ranks\": 4}\r\n").out, clean.out);
  EXPECT_EQ(shell("cat m.json | wefft plan --shape 16x16x16 --machine /dev/stdin").out, clean.out);
}

TEST_F(MachineFlag, NamesTheFileAndTheCause) {
  using namespace std::string_view_literals;
  EXPECT_TRUE(fails(plan(""), 2, {"m.json", "empty"}));
  EXPECT_TRUE(fails(plan("\xFF\xFE{\0}\0"sv), 2, {"m.json", "UTF-8"}));
  EXPECT_TRUE(fails(plan(R"({"nodes": 2})"), 2, {"m.json", "'nodes'", "ranks_per_node"}));
  EXPECT_TRUE(fails(plan(R"({"arch": "h100"})"), 2, {"m.json", "h100", "sm_90"}));
  EXPECT_TRUE(fails(shell("wefft doctor --machine absent.json"), 2, {"absent.json"}));
}

TEST_F(MachineFlag, IsNotNeededToPlanForAnyTransport) {
  for (const std::string transport : {"nccl", "mpi", "peer+nccl", "peer+mpi", "peer+copy"}) {
    const Outcome outcome = shell("wefft plan --shape 8x8 --ranks 4 --json --transport " + transport);
    ASSERT_TRUE(succeeds(outcome));
    EXPECT_EQ(parse_json(outcome.out, "the output")["choices"]["transport"], transport);
  }
}

TEST_F(MachineFlag, ChunksOverrideTheChoicesFile) {
  write("c.json", R"({"grid": [2, 2], "chunks": 4})");
  const nlohmann::json chosen = choices(R"({"ranks": 4, "ranks_per_node": 1})", "--choices c.json --chunks 2");
  EXPECT_EQ(chosen["chunks"], 2);
  EXPECT_EQ(chosen["grid"], nlohmann::json({2, 2}));
  EXPECT_TRUE(fails(plan("{}", "--chunks 0"), 2, {"--chunks is 0", "1 to 64"}));
}

TEST_F(MachineFlag, RefusesBadTimeOutsAndWires) {
  for (const std::string seconds : {"0", "-1", "nan", "3s", "''"}) {
    EXPECT_TRUE(fails(plan("{}", "--timeout " + seconds), 2, {"--timeout", "above 0"}));
  }
  EXPECT_TRUE(fails(plan("{}", "--wire f16"), 2, {"f16", "scaled16"}));
}

class MachineFlagOnCpu : public MachineFlag {
 protected:
  void SetUp() override { skip_without(Device::cpu); }
};

TEST_F(MachineFlagOnCpu, ReachesTheContext) {
  write("m.json", R"({"ranks": 2, "ranks_per_node": 1})");
  EXPECT_TRUE(fails(shell("wefft check --device cpu --shape 4x4 --machine m.json --transport peer"), 1,
                    {"ranks 0 and 1", "different nodes"}));
}

TEST_F(MachineFlagOnCpu, CheckFitsItsBoundToTheWire) {
  for (const auto& [wire, bound] : {std::pair{"f32", 2e-7}, {"bf16", 6e-3}, {"scaled16", 1.5e-3}}) {
    const Outcome outcome =
        shell(std::string("wefft check --device cpu --shape 8x8 --ranks 2 --backward --wire ") + wire);
    ASSERT_TRUE(succeeds(outcome));
    const auto number_after = [&](const std::string& word) {
      return std::stod(outcome.out.substr(outcome.out.find(word) + word.size()));
    };
    EXPECT_EQ(number_after("(bound "), bound);
    EXPECT_GT(number_after("L2 error "), bound / 30) << "the wire was not narrowed";
  }
}

}  // namespace
}  // namespace wefft::test
