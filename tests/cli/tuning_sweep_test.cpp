// Sweep files, reports, and `wefft tune --sweep` alone and under a launcher.

#include <fmt/ranges.h>
#include <sys/stat.h>

#include <numeric>
#include <sstream>

#include "build_config.hpp"
#include "cli/reports/tuning_sweep_report.hpp"
#include "cli/tune/tuning_sweep_file.hpp"
#include "planner/problem/machine_json.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/problem_json.hpp"
#include "tests/cli/tune_shell.hpp"

namespace wefft::test {
namespace {

TEST(TuningSweepFile, CrossesItsListsAndSharesTheOtherKeys) {
  const cli::TuningSweepFile sweep = cli::parse_tuning_sweep(
      "\xEF\xBB\xBF// typed on Windows\r\n"
      R"({"shapes": ["8x6", [4, 4]], "precisions": ["f32", "f64"], "kinds": ["r2c"], /* all */ "batch": 3,)"
      "\r\n\"ranks\": [4, 1], \"budget\": 0.5}\r\n",
      7);
  std::vector<std::string> problems;
  for (const Problem& problem : sweep.problems) problems.push_back(summary(problem));
  EXPECT_EQ(problems, (std::vector<std::string>{"8x6 r2c f32, batch 3", "8x6 r2c f64, batch 3", "4x4 r2c f32, batch 3",
                                                "4x4 r2c f64, batch 3"}));
  EXPECT_EQ(sweep.ranks, (std::vector{1, 4}));
  EXPECT_EQ(sweep.budget, 0.5);
  EXPECT_EQ(cli::parse_tuning_sweep(R"({"shapes": ["8x8"]})", 7).ranks, std::vector{7});
}

TEST(TuningSweepFile, TakesEveryKeyOfAProblem) {
  for (const std::string keys :
       {R"("kind": "r2c", "precision": "f32", "pad": 1.5, "pad-in": "real_space", "nyquist": "zero")",
        R"("padded_shape": "9x9x9", "numbers": "complex", "output": {"order": "fortran"})",
        R"("kind": "none", "element_bytes": 4)", R"("halo": true, "input": {"ghosts": 1})",
        R"("sphere": {"wave_vectors": [[[0, 0, 1]]]})", R"("pipeline": ["forward", {"body": "out[0] *= 2;"}])"}) {
    const std::string problem = R"({"shape": "6x6x6", )" + keys + "}";
    for (const std::string& text : {problem, R"({"shapes": ["6x6x6"], )" + keys + "}"})
      EXPECT_EQ(to_json(cli::parse_tuning_sweep(text, 1).problems.at(0)), to_json(parse_problem(problem, "it")));
  }
}

TEST(TuningSweepFile, TheExampleHasTheCasesThatItSays) {
  const std::string text = read_file(WEFFT_LAUNCHER_DIR "/../examples/sweep.json");
  const cli::TuningSweepFile sweep = cli::parse_tuning_sweep(text, 1);
  EXPECT_EQ(occurrences(text, fmt::format(": {} here", sweep.problems.size() * sweep.ranks.size())), 1);
}

TEST(TuningSweepFile, AMachineIsCutDownToItsFirstRanks) {
  const std::string whole = R"({"ranks": 4, "node_of_rank": [0, 1, 0, 1], "nccl": false})";
  const MachineFile part = parse_machine(cli::machine_of_first(whole, 3));
  EXPECT_EQ(part.ranks, 3);
  EXPECT_EQ(part.nodes.value().members(0, 3), (std::vector{0, 2}));
  EXPECT_EQ(part.nccl, false);
  EXPECT_THROW(cli::machine_of_first(whole, 5), BadRequest);
  EXPECT_EQ(cli::machine_of_first(R"({"ranks_per_node": 2})", 1), R"({"ranks_per_node": 2})");
}

TEST(TuningSweepReport, KeepsTextAsTextAndShowsEveryCandidate) {
  const std::string hostile = "=1+1, \"<script>&\n";
  cli::TuningRecord record{.winner = 1, .ms = 1, .default_ms = 2, .steps = {{Direction::forward, hostile, 0}}};
  record.candidates = {{"default", 1, 2}, {hostile, 1, 1}, {"broken", 1, 0, hostile}};
  for (int index = 0; index < 37; ++index)
    record.candidates.push_back({fmt::format("plan {}.", index), 1, 3.0 + index});
  const Problem problem{.shape = {4, 4}, .kind = {Kind::none, r2c}};
  const std::vector<cli::TuningSweepCase> cases{{.problem = problem, .ranks = 1, .failure = hostile},
                                                {.problem = problem, .ranks = 2, .context = hostile, .record = record},
                                                {.problem = problem, .ranks = 4}};

  const std::string csv = cli::tuning_sweep_to_csv(cases);
  const std::string cell = "\"'=1+1, \"\"<script>&\n\"";
  EXPECT_EQ(csv.substr(csv.find('\n') + 1),
            fmt::format("4x4,\"none,r2c\",f64,1,1,failed,,,,,,,,,,,,,,{0}\r\n"
                        "4x4,\"none,r2c\",f64,1,2,tuned,2,1,50,{0},,auto,40,1,0,0,0,,{0},\r\n"
                        "4x4,\"none,r2c\",f64,1,4,waiting,,,,,,,,,,,,,,\r\n",
                        cell));

  const std::string html = cli::tuning_sweep_to_html(cases, hostile);
  for (const char* absent : {"<script", "http", "src=", "url(", "nan", "inf"})
    EXPECT_EQ(occurrences(html, absent), 0) << absent;
  EXPECT_GE(occurrences(html, "=1+1, &quot;&lt;script&gt;&amp;"), 6);
  for (int index = 0; index < 37; ++index) EXPECT_EQ(occurrences(html, fmt::format("<td>plan {}.</td>", index)), 1);
  EXPECT_EQ(occurrences(html, R"(<polyline class="ideal")"), 1);
  EXPECT_EQ(occurrences(html, "1 of 3 cases tuned, 1 failed, 1 still to do"), 1);
}

class TuningSweepCommand : public TuneShell {
 protected:
  // Makes the tuning that `command` does hang when it is next begun: its journal becomes a pipe, which is returned.
  std::string stall(const std::string& command) const {
    const auto report = nlohmann::json::parse(shell(command + kFlags + "--budget 600 --json").out);
    std::string pipe = std::filesystem::path(report["saved_to"].get<std::string>()).replace_extension(".journal");
    EXPECT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    return pipe;
  }

  std::vector<std::string> rows() const {
    std::istringstream csv(read("out.csv"));
    std::vector<std::string> lines;
    for (std::string line; std::getline(csv, line);) lines.push_back(line);
    return {lines.begin() + 1, lines.end()};
  }

  std::string statuses() const {
    std::string words;
    for (const std::string& row : rows()) {
      std::istringstream cells(row);
      std::string cell;
      for (int column = 0; column < 6; ++column) std::getline(cells, cell, ',');
      words += cell + ' ';
    }
    return words;
  }

  static inline const std::string kFlags = " --device cpu --engine cufft ";
  static inline const std::string kSweep = "wefft tune --sweep s.json -o out" + kFlags;
};

TEST_F(TuningSweepCommand, RefusesMistakesBeforeAnyWork) {
  std::vector<int> many(600);
  std::iota(many.begin(), many.end(), 1);
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {R"({"sizes": ["4x4"]})", "unknown key 'sizes'; the keys are shapes, precisions, kinds, ranks, budget"},
      {R"({"shapes": ["4x4"], "kind": "r2c", "kinds": ["c2c"]})", "both 'kinds' and 'kind'"},
      {R"({"shapes": "4x4"})", R"(sweep.shapes is "4x4"; it must be a list)"},
      {R"({"shapes": [4, 4]})", "sweep.shapes[0]"},
      {R"({"shapes": []})", "sweep.shapes has 0 items"},
      {R"({"shapes": ["4x4", [4, 4]]})", "sweep.shapes[1] repeats sweep.shapes[0]"},
      {R"({"shapes": ["4x4", "2x2x2x2x2x2x2"]})", "2x2x2x2x2x2x2 c2c f64 cannot be planned"},
      {R"({"shapes": ["4x4"], "precisions": ["f32", "half"]})", "'half'; choose one of f32, f64"},
      {R"({"shapes": ["4x4"], "ranks": [1, 0]})", "sweep.ranks[1] is 0"},
      {R"({"shapes": ["4x4"], "budget": "1m"})", "a number of seconds"},
      {R"({"shapes": ["4x4"], "in_place": "yes"})", "'in_place': expected true or false"},
      {R"({"ranks": [1]})", "no shapes"},
      {fmt::format(R"({{"shapes": ["4x4", "8x8"], "ranks": {}}})", many), "1200 cases, and the limit is 1000"}};
  for (const auto& [text, phrase] : mistakes) {
    write("s.json", text);
    EXPECT_TRUE(fails(shell(kSweep), 2, {"in 's.json'", phrase}));
  }
  write("s.json", R"({"shapes": ["4x4"], "budget": 1})");
  EXPECT_TRUE(fails(shell(kSweep + "--ranks 2"), 2, {"its own problems and ranks"}));
  EXPECT_TRUE(fails(shell(kSweep + "--budget 2"), 2, {"leave one out"}));
  EXPECT_TRUE(fails(shell("wefft tune --sweep s.json"), 2, {"a name for its reports"}));
  EXPECT_TRUE(fails(shell("wefft tune --sweep s.json -o missing/out"), 2, {"cannot write 'missing/out.csv'"}));
  EXPECT_EQ(files(), std::set<std::string>{"s.json"});

  write("out.results.json", "my notes");
  EXPECT_TRUE(fails(shell(kSweep), 2, {"'out.results.json' does not hold a tuning sweep's results"}));
  EXPECT_EQ(read("out.results.json"), "my notes");
}

TEST_F(TuningSweepCommand, GoesOnAfterACaseFails) {
  write("s.json", R"({"shapes": ["4x4"], "ranks": [1, 2], "decomposition": [2], "budget": 600})");
  const Outcome outcome = shell(kSweep + "--json");
  EXPECT_TRUE(fails(outcome, 1, {"1 of 2 cases failed"}));
  const auto cases = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(cases.at(0)["status"], "failed");
  EXPECT_EQ(cases.at(1)["status"], "tuned");
  EXPECT_EQ(occurrences(read("out.csv"), cases[0]["failure"].get<std::string>()), 1) << read("out.csv");
  EXPECT_EQ(tuning_files(".json"), 1);
}

TEST_F(TuningSweepCommand, ResumesAfterAKillAndPutsOffACaseThatKeepsEndingIt) {
  write("s.json", R"({"shapes": ["4x4", "4x6", "4x8"], "budget": 1e-6})");
  const std::string pipe = stall("wefft tune --shape 4x6");
  ASSERT_EQ(kill_at("case 2 of 3", kSweep).status, kKilled) << read("log");
  ASSERT_EQ(statuses(), "tuned waiting waiting ");
  const std::string first_row = rows().at(0);
  ASSERT_EQ(kill_at("case 2 of 3", kSweep).status, kKilled) << read("log");
  ASSERT_EQ(statuses(), "tuned interrupted waiting ");
  ASSERT_EQ(kill_at("case 2 of 3", kSweep).status, kKilled) << read("log");
  ASSERT_EQ(statuses(), "tuned interrupted tuned ");

  std::filesystem::remove(pipe);
  const Outcome last = shell(kSweep);
  ASSERT_TRUE(succeeds(last));
  EXPECT_EQ(occurrences(last.err, "2 already done"), 1) << last;
  EXPECT_EQ(occurrences(last.err, "candidate 1 "), 1) << last;
  EXPECT_EQ(statuses(), "tuned tuned tuned ");
  EXPECT_EQ(rows().at(0), first_row);
  EXPECT_EQ(occurrences(read("out.html"), "Where the winner's time goes"), 3);

  // Another budget is another case, and takes nothing from the first.
  const std::string html = read("out.html");
  write("other.json", R"({"shapes": ["4x4"], "budget": 2e-6})");
  EXPECT_EQ(occurrences(shell("wefft tune --sweep other.json -o out" + kFlags).err, "0 already done"), 1);
  EXPECT_EQ(occurrences(shell(kSweep).err, "3 already done"), 1);
  EXPECT_EQ(read("out.html"), html);
}

#if WEFFT_HAVE_MPI
TEST_F(TuningSweepCommand, RunsOnPartsOfAJobAndResumesAfterALostLink) {
  write("s.json", R"({"shapes": ["6x6"], "ranks": [1, 4]})");
  EXPECT_TRUE(fails(shell("launch 3 " + kSweep), 2, {"sweep.ranks has 4, but this job has 3 processes"}));

  write("s.json", R"({"shapes": ["6x6"], "ranks": [1, 2, 3], "budget": 1e-6})");
  write("three.json", R"({"node_of_rank": [0, 1, 1]})");
  write("two.json", R"({"node_of_rank": [0, 1]})");
  const std::string pipe = stall("launch 2 wefft tune --shape 6x6 --machine two.json");
  const Outcome lost = shell("launch 3 " + kSweep + "--machine three.json --timeout 2");
  EXPECT_EQ(lost.status, 1);
  EXPECT_GE(occurrences(lost.err, "rank 1 waited 2 s"), 1) << lost;
  ASSERT_EQ(statuses(), "tuned waiting waiting ") << lost;

  std::filesystem::remove(pipe);
  const Outcome outcome = shell("launch 3 " + kSweep + "--machine three.json --json");
  ASSERT_TRUE(succeeds(outcome));
  EXPECT_EQ(occurrences(outcome.err, "1 already done"), 1) << outcome;
  EXPECT_EQ(occurrences(outcome.err, "candidate 1 "), 2) << outcome;
  const auto cases = nlohmann::json::parse(outcome.out);
  EXPECT_TRUE(cases.at(0)["context"].get<std::string>().starts_with("1 rank over MPI"));
  EXPECT_EQ(statuses(), "tuned unsearched unsearched ") << "only one rank leaves nothing to try";
  EXPECT_EQ(cases.at(1)["choices"]["grid"][0], 2);
  EXPECT_EQ(cases.at(2)["choices"]["grid"][0], 3);
}

TEST_F(TuningSweepCommand, IdleProcessesOutwaitTheTimeOut) {
  write("s.json", R"({"shapes": ["6x6"], "ranks": [1], "budget": 1e-6})");
  const ScopedVariable pipe("PIPE", stall("launch 1 wefft tune --shape 6x6"));
  EXPECT_TRUE(succeeds(shell("launch 2 " + kSweep + R"(--timeout 2 2>log & job=$!
      until grep -qs 'case 1 of 1' log; do kill -0 $job || exit 99; sleep 0.01; done
      sleep 2.5; : 3<>"$PIPE"; wait $job)")))
      << read("log");
  EXPECT_EQ(statuses(), "tuned ");
}
#endif

}  // namespace
}  // namespace wefft::test
