// `wefft bench` between processes, its traces, and scripts/qualify. No test looks at how long anything takes.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "planner/base/json_text.hpp"
#include "tests/cli/shell.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

using BenchRows = std::map<std::string, nlohmann::json>;

class BenchJob : public ShellTest {
 protected:
  void SetUp() override { skip_without(Device::cpu); }

  // The library engine has the fewest kernels to compile.
  BenchRows rows_of(int processes, const std::string& flags, const std::string& device = "cpu") const {
    const Outcome outcome =
        shell(fmt::format("launch {} wefft bench --device {} --engine cufft --json {}", processes, device, flags));
    EXPECT_TRUE(succeeds(outcome));
    BenchRows rows;
    for (const nlohmann::json& row : parse_json(outcome.out, "the output")) rows[row.at("case")] = row;
    return rows;
  }

  static int steps_named(const nlohmann::json& row, const std::string& label) {
    const nlohmann::json& steps = row.at("steps");
    return std::count_if(steps.begin(), steps.end(), [&](const auto& step) { return step.at("label") == label; });
  }
};

TEST_F(BenchJob, SumsChunksAndTracesEveryRank) {
  const BenchRows rows = rows_of(
      4, "--shape 6x8x5 --kind r2c --batch 3 --decomposition 2x2 --transport mpi --chunks 3 --backward --trace t.json");
  ASSERT_EQ(rows.size(), 1U);
  const nlohmann::json& row = rows.begin()->second;
  EXPECT_LE(row.at("error").get<double>(), 5e-15);
  EXPECT_GT(row.at("baseline_ms").get<double>(), 0);
  EXPECT_EQ(row.at("chunks"), 3);
  EXPECT_EQ(steps_named(row, "mpi exchange"), 2);

  std::map<int, std::string> processes;
  std::map<int, std::string> tracks;
  std::map<int, double> free_from;
  std::map<std::string, int> exchanges;
  std::map<std::string, double> sent;
  const nlohmann::json trace = parse_json(read("t.json"), "the trace");
  for (const nlohmann::json& event : trace.at("traceEvents")) {
    if (event.at("name") == "process_name") processes[event.at("pid")] = event.at("args").at("name");
    if (event.at("name") == "thread_name") tracks[event.at("tid")] = event.at("args").at("name");
    if (event.at("ph") != "X") continue;
    EXPECT_GE(event.at("ts").get<double>(), free_from[event.at("tid")] - 1e-4) << event;
    free_from[event.at("tid")] = event.at("ts").get<double>() + event.at("dur").get<double>();
    const bool is_exchange = event.at("name").get<std::string>().starts_with("mpi exchange");
    EXPECT_EQ(tracks.at(event.at("tid")), is_exchange ? "exchanges" : "kernels");
    exchanges[processes.at(event.at("pid"))] += is_exchange ? 1 : 0;
    sent[processes.at(event.at("pid"))] += event.at("args").at("sent_bytes").get<double>();
  }
  EXPECT_EQ(exchanges, (std::map<std::string, int>{{"rank 0", 6}, {"rank 1", 6}, {"rank 2", 6}, {"rank 3", 6}}));
  EXPECT_EQ(sent.at("rank 0"), row.at("sent_bytes"));
  EXPECT_EQ(files(), std::set<std::string>{"t.json"});
}

TEST_F(BenchJob, RefusesATraceBeforeItRuns) {
  const Outcome outcome = shell("launch 2 wefft bench --device cpu --shape 8x8 --trace nowhere/t.json");
  EXPECT_TRUE(fails(outcome, 2, {"nowhere/t.json"}));
  EXPECT_EQ(outcome.out, "");
  write("t.json", "precious");
  EXPECT_TRUE(fails(shell("wefft bench --device cpu --shape 8x8 --transport mpi --trace t.json"), 1, {"mpi"}));
  EXPECT_TRUE(fails(shell("wefft bench --suite scaling --trace t.json"), 2, {"--trace", "--shape"}));
  EXPECT_EQ(read("t.json"), "precious");
  EXPECT_EQ(files(), std::set<std::string>{"t.json"});
}

TEST_F(BenchJob, TransportsSkipsOnlyWhatCannotWork) {
  const BenchRows rows = rows_of(4, "--suite transports --shape 8x8x8 --filter 'f64 on 2x2'");
  const auto row = [&](const std::string& end) { return rows.at("8x8x8 c2c f64 on 2x2, cufft, " + end); };
  EXPECT_EQ(rows.size(), 6U);
  for (const char* end : {"peer, forward", "peer, backward", "mpi, forward", "peer+mpi across nodes, forward"})
    EXPECT_LE(row(end).at("error").get<double>(), 5e-15) << end;
  for (const char* end : {"nccl, forward", "peer+nccl across nodes, forward"})
    EXPECT_EQ(occurrences(row(end).at("skipped").get<std::string>(), "on the CPU"), 1) << end;
  EXPECT_EQ(steps_named(row("peer, forward"), "mpi exchange"), 0);
  EXPECT_EQ(steps_named(row("peer+mpi across nodes, forward"), "mpi exchange"), 1);
  EXPECT_EQ(steps_named(row("mpi, forward"), "mpi exchange"), 2);
}

TEST_F(BenchJob, TransportsHasTheNarrowWires) {
  const nlohmann::json row = rows_of(2, "--suite transports --shape 8x8 --filter 'f32 wire'")
                                 .at("8x8 c2c f64, f32 wire on 2, cufft, peer, forward");
  EXPECT_EQ(row.at("sent_bytes"), 4 * 4 * 8);
  // Which also shows that the comparison sees what the plan did.
  EXPECT_GT(row.at("error").get<double>(), 1e-9);
}

TEST_F(BenchJob, OverlapComparesWithOneChunk) {
  const nlohmann::json row = rows_of(2, "--suite overlap --shape 8x8 --batch 4 --chunks 4")
                                 .at("8x8 c2c f64, batch 4 on 2, cufft, mpi, forward");
  EXPECT_EQ(row.at("chunks"), 4);
  EXPECT_GT(row.at("baseline_ms").get<double>(), 0);
  EXPECT_DOUBLE_EQ(row.at("transfer_to_compute").get<double>(),
                   row.at("transfer_ms").get<double>() / row.at("compute_ms").get<double>());
}

TEST_F(BenchJob, MemoryComparesALeanPlanWithWholeExchanges) {
  const nlohmann::json row = rows_of(2, "--suite memory --shape 8x8x64 --decomposition 2 --workspace-limit 16KiB")
                                 .at("8x8x64 c2c f64, in place on 2, cufft, backward");
  EXPECT_LE(row.at("workspace_in_L").get<double>(), 0.5);
  EXPECT_GE(row.at("baseline_workspace_in_L").get<double>(), 1);
  EXPECT_TRUE(row.at("right").get<bool>());
}

TEST_F(BenchJob, SuitesSayWhatTheyNeed) {
  EXPECT_TRUE(fails(shell("wefft bench --device cpu --suite overlap"), 1, {"GPU", "mpirun"}));
  EXPECT_TRUE(fails(shell("wefft bench --device cpu --suite transports"), 2, {"mpirun"}));
  EXPECT_TRUE(fails(shell("wefft bench --device cpu --suite scaling"), 1, {"GPU", "--shape"}));
  EXPECT_TRUE(fails(shell("launch 2 wefft bench --device cpu --suite overlap --shape 8x8 --kind none,c2c"), 2,
                    {"nothing to overlap"}));
}

class GpuBenchJob : public BenchJob {
 protected:
  void SetUp() override { skip_without(Device::gpu); }
};

TEST_F(GpuBenchJob, ScalingChecksWithoutABaseline) {
  const BenchRows rows = rows_of(2, "--suite scaling --shape 30x20x18 --kind r2c", "gpu");
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_LE(rows.begin()->second.at("error").get<double>(), 5e-15);
  EXPECT_FALSE(rows.begin()->second.contains("baseline_ms"));
}

class Qualify : public BenchJob {
 protected:
  Outcome qualify(const std::string& flags, const std::string& tests = "--skip-tests") const {
    const ScopedVariable script("QUALIFY", WEFFT_LAUNCHER_DIR "/../scripts/qualify");
    const ScopedVariable build("BUILD", WEFFT_PROGRAM_DIR "/..");
    return shell(R"("$QUALIFY" --build-dir "$BUILD" --device cpu --size 4 )" + tests + " " + flags);
  }
};

TEST_F(Qualify, WritesOneReport) {
  ASSERT_TRUE(succeeds(qualify("--launcher 'launch {n}' --ranks 1,2 --output r.md")));
  const std::string report = read("r.md");
  EXPECT_EQ(occurrences(report, "**Passed: 12 passed, 0 failed, 2 skipped.**"), 1) << report;
  EXPECT_EQ(occurrences(report, "| repeat peer+mpi on 2 processes | passed |"), 1) << report;
  EXPECT_EQ(occurrences(report, ", the worst of 20 runs"), 8) << report;
  EXPECT_EQ(occurrences(report, "| check nccl on 2 processes | skipped |"), 1) << report;
  EXPECT_EQ(occurrences(report, "| 4³ | wefft on "), 2) << report;
  EXPECT_EQ(occurrences(report, "| cuFFTMp | 8 A100, NVSwitch | 78 | 18,171 |  | published, not measured here"), 1);
  EXPECT_EQ(occurrences(report, "| 4x4x4 c2c f32 on 2, peer, forward |"), 1) << report;
  EXPECT_EQ(files(), std::set<std::string>{"r.md"});
}

TEST_F(Qualify, GoesOnAfterStepsThatHangOrFail) {
  write("launcher.sh", R"(case $4 in doctor) sleep 60;; check) echo 'wefft: a | b ```' >&2; exit 3;; esac)");
  EXPECT_EQ(qualify("--launcher 'sh launcher.sh' --ranks 1 --timeout 1").status, 1);
  const std::string report = read("wefft-report.md");
  for (const char* phrase : {"**FAILED: 0 passed, 3 failed", "stopped at the time-out of 1 s",
                             R"(exit status 3: a \| b \`\`\` |)", "\n````\n$ sh", "it printed no rows"}) {
    EXPECT_EQ(occurrences(report, phrase), 1) << phrase << '\n' << report;
  }
}

TEST_F(Qualify, NamesWhatFailedInAShard) {
  ASSERT_TRUE(succeeds(shell("mkdir bin && touch CMakeCache.txt bin/wefft bin/runtime_tests")));
  write("shard.sh", "seq 300; echo '[  FAILED  ] Long/Lengths.AreRight/Gpu_f32_7 (3 ms)'; seq 300; exit 1");
  write("CTestTestfile.cmake", "add_test(Shard sh shard.sh)\nset_tests_properties(Shard PROPERTIES LABELS gpu)");
  EXPECT_EQ(qualify("--launcher true --ranks 1", "--build-dir .").status, 1);
  const std::string report = read("wefft-report.md");
  EXPECT_EQ(occurrences(report, R"(1 failed and 0 did not run: Long/Lengths.AreRight/Gpu\_f32\_7 |)"), 1) << report;
}

TEST_F(Qualify, RefusesBadOptions) {
  for (const auto& [flags, phrase] :
       {std::pair{"--ranks 1,0", "'0' is not"}, {"--ranks 1 --output nowhere/r.md", "cannot write 'nowhere/r.md'"}}) {
    const Outcome outcome = qualify(flags);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(occurrences(outcome.err, phrase), 1) << outcome;
  }
  EXPECT_TRUE(files().empty());
}

}  // namespace
}  // namespace wefft::test
