// `wefft tune` on one problem, and --merge. The library engine compiles least, so most tests fix it.

#include <fmt/core.h>

#include "planner/problem/choices_json.hpp"
#include "runtime/plan/tuning_file.hpp"
#include "tests/cli/tune_shell.hpp"
#include "wefft/plan.hpp"

namespace wefft::test {
namespace {

using TuneCommand = TuneShell;

const std::string kQuickTuning = "wefft tune --device cpu --engine cufft --budget 1e-6 ";

TEST_F(TuneCommand, ReportsItsCandidatesAndLaterPlansFollowTheWinner) {
  write("start.json", R"({"grid": [1, 2]})");
  const std::string problem = "--shape 4x6x4 --ranks 2 ";
  const Outcome outcome = shell(kQuickTuning + problem + "--start start.json --json -o winner.json");
  ASSERT_TRUE(succeeds(outcome));
  const auto report = nlohmann::json::parse(outcome.out);
  ASSERT_GE(report["candidates"].size(), 2U);
  EXPECT_EQ(report["candidates"][0]["name"], "grid 1x2");
  EXPECT_EQ(report["candidates"][1]["name"], "default");
  EXPECT_EQ(occurrences(outcome.err, " s  candidate "), report["candidates"].size());
  EXPECT_EQ(occurrences(outcome.err, "\r"), 0);
  EXPECT_NEAR(report["gain_percent"], 100 * (1 - report["ms"].get<double>() / report["default_ms"].get<double>()),
              1e-9);
  EXPECT_GE(report["steps"].size(), 4U);
  EXPECT_EQ(report["resumed"], 0);
  EXPECT_EQ(nlohmann::json::parse(read("winner.json")), report["choices"]);
  EXPECT_EQ(to_json(read_tunings(report["saved_to"].get<std::string>()).at(0).choices) + '\n', read("winner.json"));

  const Plan plan(Context::cpu(2), {.shape = {4, 6, 4}}, {.engine = Engine::cufft});
  EXPECT_EQ(occurrences(plan.describe(), "saved tuning"), 1) << plan.describe();
  EXPECT_TRUE(succeeds(shell("wefft check --device cpu --choices winner.json " + problem)));
}

TEST_F(TuneCommand, IsLeftOutWhereItsPlanExceedsTheWorkspaceLimit) {
  write("start.json", R"({"grid": [1, 2]})");
  const std::string problem = "--shape 8x8x64 --ranks 2 --in-place ";
  ASSERT_TRUE(succeeds(shell(kQuickTuning + problem + "--start start.json")));
  const std::string plan = "wefft plan --device cpu --engine cufft " + problem;
  EXPECT_EQ(occurrences(shell(plan + "--workspace-limit 1MiB").out, "saved tuning"), 1);
  const Outcome lean = shell(plan + "--workspace-limit 16KiB");
  EXPECT_EQ(occurrences(lean.out, "saved tuning"), 0) << lean;
  EXPECT_EQ(occurrences(lean.out, "workspace 16.00 KiB"), 1) << lean;
}

TEST_F(TuneCommand, DrawsABarOnATerminal) {
  if (shell("script --version").status != 0) GTEST_SKIP() << "util-linux's script is missing";
  const Outcome outcome =
      shell(fmt::format("TERM=xterm script -qec '{} --shape 4x4 --ranks 2' /dev/null </dev/null", kQuickTuning));
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_GE(occurrences(outcome.out, "\033[K\r"), 2) << outcome;
  EXPECT_EQ(occurrences(outcome.out, " s  candidate "), 0) << outcome;
  for (const char* phrase :
       {"1 plan, 0 tiles, best", "modelled ms", "winner's time goes", "winner: ", "before any search", "not saved"})
    EXPECT_GE(occurrences(outcome.out, phrase), 1) << phrase << outcome;
  EXPECT_EQ(tuning_files(".json"), 0);
}

TEST_F(TuneCommand, RefusesBeforeItMeasures) {
  write("file", "");
  write("bad.json", R"({"gird": [2]})");
  const auto refuses = [&](const std::string& command, int status, std::string_view phrase) {
    const Outcome outcome = shell(command);
    EXPECT_TRUE(fails(outcome, status, {phrase}));
    EXPECT_EQ(occurrences(outcome.err, "candidate"), 0) << outcome;
  };
  refuses("WEFFT_TUNING_DIR=file/below " + kQuickTuning + "--shape 4x4", 1, "set WEFFT_TUNING_DIR");
  refuses(kQuickTuning + "--shape 4x4 -o missing/winner.json", 2, "cannot write 'missing/winner.json'");
  refuses(kQuickTuning + "--shape 4x4 --start bad.json", 2, "in 'bad.json'");
  refuses(kQuickTuning, 2, "no shape");
}

TEST_F(TuneCommand, ResumesAfterAKill) {
  const std::string command =
      "wefft tune --device cpu --engine cufft --shape 4x6x4 --ranks 2 --start start.json --budget ";
  write("start.json", R"({"grid": [1, 2]})");
  ASSERT_EQ(kill_at("candidate 1 ", command + "600").status, kKilled) << read("log");
  ASSERT_EQ(tuning_files(".json"), 0);
  const Outcome outcome = shell(command + "0.01");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.out, "resumed from"), 1) << outcome;
  const auto first_result = [](const std::string& log) {
    const std::size_t start = log.find("candidate 1 ");
    return log.substr(start, log.find('\n', start) - start);
  };
  EXPECT_EQ(first_result(outcome.err), first_result(read("log")));
  EXPECT_EQ(tuning_files(".json"), 1);
  EXPECT_EQ(tuning_files(".journal"), 0);
}

TEST_F(TuneCommand, StartsAfreshAfterATuningInWhichNothingWorked) {
  write("broken.sh", "#!/bin/sh\ncase \"$*\" in *-shared*) exit 1;; esac; exec g++ \"$@\"");
  const Outcome outcome = shell(
      "chmod +x broken.sh; export WEFFT_CXX=./broken.sh WEFFT_CACHE_DIR=$PWD/cache; "
      "wefft tune --device cpu --engine generated --shape 4x4 --budget 0.01");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(occurrences(outcome.err, " ...\nwefft: the tuner found no plan that works"), 1) << outcome;
  EXPECT_EQ(tuning_files(".journal"), 0);
}

TEST_F(TuneCommand, SeveralWriteAtOnceAndADamagedFileOnlyWarns) {
  write("tunings/torn.json", R"({"version": 1, "tun)");
  const Outcome outcome = shell(fmt::format(
      "{0} --shape 4x4 & a=$!; {0} --shape 4x4 & b=$!; {0} --shape 4x6 && wait $a && wait $b", kQuickTuning));
  ASSERT_TRUE(succeeds(outcome));
  int damaged = 0;
  EXPECT_EQ(TuningFolder().read([&](const std::string&) { ++damaged; }).size(), 2U);
  EXPECT_EQ(damaged, 1);

  const Outcome later = shell("wefft check --device cpu --engine cufft --shape 4x4");
  EXPECT_TRUE(succeeds(later));
  EXPECT_EQ(occurrences(later.err, "torn.json"), 1) << later;
}

class TuneMerge : public ShellTest {
 protected:
  void save_tuning(const std::string& name, Index length, double ms) const {
    write(name, to_json(std::vector<Tuning>{{tuning_key({.shape = {length, 4}}, {}, "a GPU"), {}, {}, ms, 9}}));
  }
};

TEST_F(TuneMerge, KeepsTheFastestFromFilesAndFolders) {
  save_tuning("a.json", 4, 2);
  save_tuning("folder/b.json", 4, 1);
  save_tuning("folder/c.json", 8, 3);
  write("folder/c.journal", "not a tuning file");
  const Outcome outcome = shell("wefft tune --merge a.json folder -o a.json");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(outcome.out, "wrote 2 tunings from 3 files to a.json\n");
  const std::vector<Tuning> all = read_tunings(path("a.json"));
  ASSERT_EQ(all.size(), 2U);
  EXPECT_EQ(all[0].ms, 1);
  EXPECT_EQ(all[1].ms, 3);
}

TEST_F(TuneMerge, LosesOnlyTheEntriesOfADamagedFile) {
  save_tuning("good.json", 4, 2);
  const std::string torn = read("good.json").substr(0, 100);
  write("torn.json", torn);
  const Outcome outcome = shell("wefft tune --merge torn.json good.json -o all.json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(occurrences(outcome.err, "torn.json"), 1) << outcome;
  EXPECT_EQ(read("all.json"), read("good.json"));

  EXPECT_EQ(shell("wefft tune --merge torn.json -o all.json").status, 1);
  EXPECT_EQ(read("all.json"), read("good.json"));
  EXPECT_TRUE(fails(shell("wefft tune --merge good.json torn.json -o torn.json"), 2, {"would be replaced"}));
  EXPECT_EQ(read("torn.json"), torn);
  EXPECT_TRUE(fails(shell("wefft tune --merge good.json typo.json -o all.json"), 2, {"cannot read 'typo.json'"}));
  EXPECT_TRUE(fails(shell("wefft tune --merge good.json"), 2, {"-o all.json"}));
}

}  // namespace
}  // namespace wefft::test
