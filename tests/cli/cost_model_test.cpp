// The cost model as its users meet it: plan --machine, doctor --output and bench.

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/machine/link_meter.hpp"
#include "planner/model/time_model.hpp"
#include "planner/problem/machine_json.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"

namespace wefft::test {
namespace {

class CostModel : public ShellTest {
 protected:
  nlohmann::json json_of(const std::string& command) const {
    const Outcome outcome = shell(command + " --json");
    EXPECT_TRUE(succeeds(outcome));
    return nlohmann::json::parse(outcome.out);
  }
};

TEST_F(CostModel, EveryShippedMachineForecastsFromOneNode) {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(WEFFT_MACHINE_DIR)) {
    const MachineFile file = parse_machine(read_file(entry.path()));
    const nlohmann::json plan =
        json_of(fmt::format("wefft plan --shape 512x512x512 --machine '{}'", entry.path().string()));
    const nlohmann::json& modelled = plan["modelled"];
    EXPECT_EQ(plan["ranks"], file.nodes.value().first_outsider(kMostRanksMeasured));
    EXPECT_EQ(modelled["machine"], file.name);
    EXPECT_EQ(modelled["steps"].size(), plan["steps"].size());
    EXPECT_EQ(modelled["steps"].back()["end_ms"], modelled["ms"]);
    EXPECT_EQ(modelled["strong_scaling"].back()["gpus"], 4096);
    EXPECT_GT(modelled["weak_scaling"].back()["ms"], modelled["ms"]);
    ++files;
  }
  EXPECT_GE(files, 3);
}

TEST_F(CostModel, TimesAreLabelledAndANameStaysText) {
  write("m.json", R"({"name": "rack \"7\"\u001b{}", "ranks_per_node": 2})");
  const Outcome outcome = shell("wefft plan --shape 16x16x16 --machine m.json");
  for (const char* phrase :
       {R"(Modelled, not measured, for "rack \"7\"\u001b{}")", "Modelled strong", "Modelled weak"}) {
    EXPECT_EQ(occurrences(outcome.out, phrase), 1) << outcome;
  }
  EXPECT_EQ(json_of("wefft plan --shape 16x16x16 --machine m.json")["modelled"]["machine"], "rack \"7\"\x1b{}");
  EXPECT_FALSE(json_of("wefft plan --shape 16x16x16").contains("modelled"));
}

TEST_F(CostModel, ComesWithinAQuarterOfThePublishedTimesOnEightGpus) {
  int rows = 0;
  for (const nlohmann::json& row : json_of("wefft bench --suite published")) {
    if (row["gpus"] != 8) continue;
    EXPECT_NEAR(row["modelled_ms"].get<double>() / row["published_ms"].get<double>(), 1, 0.25) << row;
    ++rows;
  }
  EXPECT_EQ(rows, 7);
}

TEST_F(CostModel, AContextTakesAShippedMachineAndBenchReportsTheModel) {
  skip_without(Device::cpu);
  if (IsSkipped()) return;
  const std::string flags = fmt::format(
      "--shape 8x8x8 --engine cufft --ranks 2 --device cpu --machine '{}/a100-4-infiniband.json'", WEFFT_MACHINE_DIR);
  EXPECT_EQ(json_of("wefft bench " + flags)[0]["modelled_ms"], json_of("wefft plan " + flags)["modelled"]["ms"]);
}

TEST_F(CostModel, DoctorWritesAFileThatPlanTakes) {
  skip_without(Device::cpu);
  if (IsSkipped()) return;
  const std::string doctor = "WEFFT_CXX=false wefft doctor --device cpu --ranks 2 --output ";
  ASSERT_TRUE(succeeds(shell(doctor + "here.json")));
  EXPECT_EQ(occurrences(read("here.json"), "measured between ranks 0 and 1 with peer"), 1) << read("here.json");
  EXPECT_EQ(json_of("wefft plan --shape 8x8x8 --machine here.json")["ranks"], 2);
  EXPECT_NE(shell(doctor + "no/folder.json").status, 0);
}

TEST(MeasuredMachine, MakesTheModelRepeatEachReading) {
  const Machine found{4, Ranks::gpu_processes, {}, Groups::of_size(3), Groups::labelled({0, 0, 1, 2}), false};
  const std::vector<LinkReading> measured{
      {{0, 1}, Transport::peer, 200e9, true}, {{0, 2}, Transport::mpi, 5e9, true}, {{0, 3}, Transport::mpi, 3e9, true}};
  const Machine machine = overridden(found, parse_machine(measured_machine_file(found, measured)));
  for (const LinkReading& reading : measured) {
    ModelledTask task{{.transport = reading.transport}};
    task.demand.add_transfer(machine, reading.pair.from, reading.pair.to, reading.bytes_per_second);
    EXPECT_NEAR(end_ms(modelled_spans(machine, {task})), 1000, 1) << "to rank " << reading.pair.to;
  }
}

}  // namespace
}  // namespace wefft::test
