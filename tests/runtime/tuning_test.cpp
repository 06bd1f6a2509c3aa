// Tuning through the public interface, and the files that it leaves.
#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "codegen/files.hpp"
#include "planner/problem/choices_json.hpp"
#include "runtime/plan_request.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

namespace fs = std::filesystem;

class Tunings : public BackendTest {
 protected:
  Context context_with_log(int ranks = 4) {
    return local_context(GetParam().device, ranks, {.log = [this](const std::string& line) { logged += line + "\n"; }});
  }

  static std::vector<int> grid_of(const Plan& plan) { return parse_choices(plan.choices()).grid; }

  static bool has_note(const Plan& plan, std::string_view phrase) {
    return plan.describe().find(phrase) != std::string::npos;
  }
  static bool is_aligned(const Plan& plan) { return parse_choices(plan.choices()).row_alignment == 32; }

  /// Saves that the problem is fastest with aligned rows, on this grid or the usual one.
  fs::path save_tuning(const std::vector<int>& grid = {}, const Choices& fixed = {}) {
    const Context context = context_with_log();
    const detail::ContextState& state = *detail::Access::state(context);
    Choices choices = fixed;
    choices.grid = grid;
    choices.row_alignment = 32;
    return TuningFolder().save({{tuning_key(problem, state.machine, state.backend->name()), fixed,
                                 make_blueprint(problem, state.machine, choices).choices, 1, 2}});
  }

  /// It times the default and another grid, however short its budget.
  static TuningRequest two_candidates() { return {.budget = std::chrono::microseconds(1), .start = {.grid = {1, 4}}}; }

  ScratchFolder folder{fs::temp_directory_path()};
  ScopedVariable variable{"WEFFT_TUNING_DIR", folder.path()};
  Problem problem{.shape = {8, 6, 10}, .kind = r2c};
  std::string logged;
};
WEFFT_TEST_ON(kEachDevice, Tunings);

TEST_P(Tunings, AnEffortSearchesOnceAndLaterPlansFollow) {
  problem.shape = {4, 6};
  const Context context = context_with_log();
  const Plan hurried(context, problem,
                     {.engine = Engine::cufft, .effort = Effort::tune, .tuning_budget = std::chrono::microseconds(1)});
  EXPECT_TRUE(has_note(hurried, "nothing was searched or saved")) << hurried.describe();
  EXPECT_TRUE(fs::is_empty(folder.path()));

  // It runs out of candidates long before its budget ends.
  const PlanOptions tuned{.engine = Engine::cufft, .effort = Effort::tune, .tuning_budget = std::chrono::hours(1)};
  Plan plan(context, problem, tuned);
  expect_right(context, plan, problem);
  const std::vector<fs::path> files(fs::directory_iterator(folder.path()), {});
  ASSERT_EQ(files.size(), 1U);
  const std::string saved = read_file(files[0]);
  EXPECT_EQ(to_json(read_tunings(files[0]).at(0).choices), plan.choices());

  PlanOptions longer = tuned;
  longer.tuning_budget *= 2;
  for (const PlanOptions& later : {PlanOptions{.engine = Engine::cufft}, tuned, longer}) {
    const Plan again(context_with_log(), problem, later);
    EXPECT_EQ(again.choices(), plan.choices());
    EXPECT_NE(again.describe().find("saved tuning"), std::string::npos);
  }
  EXPECT_EQ(read_file(files[0]), saved);
  EXPECT_EQ(logged, "");
}

TEST_P(Tunings, ThatWereCutShortGiveWayToALongerBudget) {
  const fs::path file = tune_plan(detail::Access::state(context_with_log()), problem, {}, two_candidates()).saved_to;
  Tuning cut_short = read_tunings(file).back();
  EXPECT_EQ(cut_short.budget, 1e-6);
  cut_short.choices = read_tunings(save_tuning()).at(0).choices;
  write_file(file, to_json(std::vector{cut_short}));
  const auto searches = [&](int microseconds) {
    const PlanOptions options{.effort = Effort::tune, .tuning_budget = std::chrono::microseconds(microseconds)};
    return !has_note(Plan(context_with_log(), problem, options), "whose search ended with its budget of 1e-06 s");
  };
  EXPECT_FALSE(searches(1));
  EXPECT_TRUE(searches(2));
}

TEST_P(Tunings, MoveNoBoxesUnlessTheChoicesNameTheirGrid) {
  const std::vector<int> usual = grid_of(Plan(context_with_log(), problem));
  save_tuning({1, 4});
  for (Effort effort : {Effort::saved, Effort::tune}) {
    const Plan plan(context_with_log(), problem, {.effort = effort, .tuning_budget = std::chrono::microseconds(1)});
    EXPECT_EQ(grid_of(plan), usual);
    EXPECT_TRUE(has_note(plan, "the grid 1x4 faster")) << plan.describe();
  }
  EXPECT_TRUE(is_aligned(Plan(context_with_log(), problem, {.choices = R"({"grid": [1, 4]})"})));

  save_tuning(usual, {.grid = usual});
  EXPECT_TRUE(is_aligned(Plan(context_with_log(), problem)));
}

TEST_P(Tunings, ChooseTheGridBetweenTheCallersOwnBoxes) {
  problem.kind = c2c;
  for (Index rank = 0; rank < 4; ++rank) problem.input.blocks.push_back({{{0, 0, 2 * rank}, {8, 6, rank < 3 ? 2 : 4}}});
  problem.output = problem.input;
  save_tuning({2, 2});
  const Context context = context_with_log();
  detail::ContextState& state = *detail::Access::state(context);
  Blueprint usual = make_blueprint(problem, state.machine, {});
  ASSERT_NE(usual.choices.grid, (std::vector{2, 2}));
  EXPECT_EQ(saved_plans(state, usual, {}).at(0).plan.choices.grid, (std::vector{2, 2}));
}

TEST_P(Tunings, AreKeyedOnTheProblemAndTheMachine) {
  save_tuning();
  Problem spelled_out = problem;
  spelled_out.kind = {c2c, c2c, r2c};
  EXPECT_TRUE(is_aligned(Plan(context_with_log(), spelled_out)));
  EXPECT_FALSE(is_aligned(Plan(context_with_log(), problem, {.effort = Effort::estimate})));

  const auto is_followed = [](const Context& context, const Problem& other) {
    detail::ContextState& state = *detail::Access::state(context);
    Blueprint usual = make_blueprint(other, state.machine);
    return !saved_plans(state, usual, {}).empty();
  };
  Problem narrow = problem;
  narrow.wire = Wire::f32;
  EXPECT_TRUE(is_followed(context_with_log(), problem));
  EXPECT_FALSE(is_followed(context_with_log(), narrow));
  EXPECT_FALSE(is_followed(context_with_log(2), problem));
  EXPECT_FALSE(is_followed(local_context(GetParam().device, 4, {.machine = R"({"ranks_per_node": 2})"}), problem));
}

TEST_P(Tunings, GiveWayToWhatTheCallerFixed) {
  save_tuning();
  EXPECT_EQ(grid_of(Plan(context_with_log(), problem, {.choices = R"({"grid": [1, 4]})"})), (std::vector{1, 4}));
  EXPECT_TRUE(is_aligned(Plan(context_with_log(), problem, {.engine = Engine::generated})));
  const Plan by_library(context_with_log(), problem, {.engine = Engine::cufft});
  EXPECT_EQ(parse_choices(by_library.choices()).engines.at(0), Engine::cufft);
}

TEST_P(Tunings, OfANarrowerSearchAreNotFollowed) {
  save_tuning({}, {.engines = {Engine::cufft}});
  EXPECT_EQ(parse_choices(Plan(context_with_log(), problem).choices()).engines.at(0), Engine::generated);
  EXPECT_TRUE(is_aligned(Plan(context_with_log(), problem, {.engine = Engine::cufft})));
}

TEST_P(Tunings, NeverMoveTheArraysOfAnEarlierPlan) {
  save_tuning({1, 4});
  const Context context = context_with_log();
  Problem batched = problem;
  batched.batch = 3;
  const Plan first(context, batched);
  ASSERT_NE(grid_of(first), (std::vector{1, 4}));
  const Plan second(context, problem);
  for (int rank = 0; rank < 4; ++rank) {
    EXPECT_EQ(second.input_layout(rank).box(), first.input_layout(rank).box());
    EXPECT_EQ(second.output_layout(rank).box(), first.output_layout(rank).box());
  }
}

TEST_P(Tunings, ThatNeedMoreThanTheWorkspaceAreLeftOut) {
  const Context context = context_with_log();
  const Workspace small(context, Plan::workspace_bytes_for(context, problem, {.effort = Effort::estimate}));
  const detail::ContextState& state = *detail::Access::state(context);
  const Blueprint larger = make_blueprint(problem, state.machine, {.transport = Transport::copy});
  ASSERT_GT(larger.schedules[0].workspace_bytes, static_cast<Index>(small.bytes()));
  TuningFolder().save({{tuning_key(problem, state.machine, state.backend->name()), {}, larger.choices, 1, 2}});
  EXPECT_EQ(parse_choices(Plan(context, problem, {.workspace = small}).choices()).transport, Transport::peer);
}

TEST_P(Tunings, DamageIsReportedAndCostsOnlyItsFile) {
  const std::string whole = read_file(save_tuning());
  write_file(folder.path() / "cut.json", whole.substr(0, whole.size() / 2));
  write_file(folder.path() / "later.json", R"({"version": 2, "tunings": []})");
  write_file(folder.path() / "odd.json", R"({"version": 1, "tunings": [{"problem": 3}]})");
  const Context context = context_with_log();
  EXPECT_TRUE(is_aligned(Plan(context, problem)));
  for (const char* name : {"cut.json", "later.json", "odd.json"})
    EXPECT_NE(logged.find(name), std::string::npos) << logged;
  logged.clear();
  const Plan again(context, problem);
  EXPECT_EQ(logged, "") << "once for each context is enough";
}

TEST_P(Tunings, ThatCannotBeSavedAreStillUsed) {
  write_file(folder.path() / "file", "");
  const ScopedVariable unwritable("WEFFT_TUNING_DIR", folder.path() / "file" / "below");
  const Context context = context_with_log();
  tune_plan(detail::Access::state(context), problem, {}, two_candidates());
  EXPECT_NE(logged.find("WEFFT_TUNING_DIR"), std::string::npos) << logged;
  EXPECT_NE(Plan(context, problem).describe().find("saved tuning"), std::string::npos);
}

TEST_P(Tunings, GoOnWhereTheyWereCutShort) {
  struct Cut {};
  const auto run = [&](const std::function<void(const TuningProgress&)>& progress) {
    return tune_plan(detail::Access::state(context_with_log()), problem, {},
                     {.budget = std::chrono::milliseconds(1), .start = {.grid = {1, 4}}, .progress = progress});
  };
  double first_ms = 0;
  const auto cut_after_one = [&](const TuningProgress& progress) {
    first_ms = progress.so_far.candidates.at(0).ms;
    throw Cut{};
  };
  EXPECT_THROW(run(cut_after_one), Cut);
  const TuningReport report = run({});
  EXPECT_EQ(report.resumed, 1);
  EXPECT_EQ(report.candidates.at(0).ms, first_ms);
  EXPECT_EQ(std::vector<fs::path>(fs::directory_iterator(folder.path()), {}), std::vector{report.saved_to});
}

TEST_P(Tunings, ThatCannotBeFollowedHideNoOthers) {
  Tuning broken = read_tunings(save_tuning()).at(0);
  broken.ms /= 2;
  broken.choices.orders.pop_back();
  write_file(folder.path() / "all.json", to_json(std::vector{broken}));
  EXPECT_TRUE(is_aligned(Plan(context_with_log(), problem)));
  EXPECT_NE(logged.find("all.json"), std::string::npos) << logged;
}

TEST_P(Tunings, WithinAWorkspaceLeaveTheFreeWinnerAlone) {
  const fs::path free = save_tuning({1, 4});
  const std::string before = read_file(free);
  const Context context = context_with_log();
  const TuningReport report =
      tune_plan(detail::Access::state(context), problem, {.workspace = Workspace(context, 1 << 20)}, two_candidates());
  EXPECT_FALSE(report.saved_to.empty());
  EXPECT_NE(report.saved_to, free);
  EXPECT_EQ(read_file(free), before);
}

TEST_P(Tunings, OfOneProblemAtOnceKeepTheirMeasurementsApart) {
  const auto run = [&](const std::function<void(const TuningProgress&)>& progress) {
    return tune_plan(detail::Access::state(context_with_log()), problem, {},
                     {.budget = std::chrono::milliseconds(1), .progress = progress});
  };
  int inner_runs = 0;
  run([&](const TuningProgress&) {
    EXPECT_EQ(run({}).resumed, 0);
    ++inner_runs;
  });
  EXPECT_GT(inner_runs, 0);
}

// The first format, which every later wefft must read.
constexpr std::string_view kTuningsOfVersion1 = R"({
  "version": 1,
  "tunings": [
    {
      "problem": {"batch":1,"decomposition":"auto","in_place":false,"kind":["c2c","c2c"],"norm":"backward",
                  "output_distribution":"transposed","overwrite_source":false,"precision":"f64","shape":[16,12],
                  "whole_axis":null,"wire":"full"},
      "gpu": "NVIDIA H100",
      "topology": {"context":"mpi","gpu_aware_mpi":true,"gpus":4,"nccl":true,"ranks":4,
                   "ranks_per_node":2,"ranks_per_peer_group":2},
      "fixed": {"engines":[],"grid":[],"orders":[],"transport":"auto","tiles":{}},
      "choices": {"chunks":2,"engines":["generated","cufft"],"grid":[4],"orders":[[0,1,2],[0,1,2]],"plane_lead":0,
                  "row_alignment":1,"transport":"peer+nccl","tiles":{
        "backward.0": {"lines":2,"padded":true,"radices":[4,4],"resident_blocks":1,"threads_per_line":4,"vector_width":1},
        "forward.0": {"lines":4,"padded":true,"radices":[16],"resident_blocks":2,"threads_per_line":1,"vector_width":1}}},
      "ms": 0.5,
      "default_ms": 0.75
    }
  ]
})";

TEST(TuningFiles, OfVersion1AreFoundAndFollowed) {
  const std::vector<Tuning> tunings = parse_tunings(kTuningsOfVersion1, "it");
  const Problem problem{.shape = {16, 12}};
  const Machine machine{
      .ranks = 4, .driven_as = Ranks::gpu_processes, .nodes = Groups::of_size(2), .peers = Groups::of_size(2)};
  const Tuning* found = tunings_for(tunings, tuning_key(problem, machine, "NVIDIA H100"), {}).at(0);
  EXPECT_EQ(found->default_ms, 0.75);
  EXPECT_EQ(make_blueprint(problem, machine, found->choices).choices.tiles.at("forward.0").lines, 4);
  EXPECT_TRUE(tunings_for(tunings, tuning_key(problem, machine, "NVIDIA A100"), {}).empty());
  Machine without_mpi = machine;
  without_mpi.messages_use_tcp = true;
  EXPECT_TRUE(tunings_for(tunings, tuning_key(problem, without_mpi, "NVIDIA H100"), {}).empty());
  EXPECT_EQ(to_json(parse_tunings(to_json(tunings), "it")), to_json(tunings));
}

TEST(TuningFiles, OfVersion1CountAsSearchedIfTheDefaultLost) {
  std::string text(kTuningsOfVersion1);
  EXPECT_TRUE(std::isinf(parse_tunings(text, "it").at(0).budget));
  text.replace(text.find("0.75"), 4, "0.5");
  EXPECT_EQ(parse_tunings(text, "it").at(0).budget, 0);
}

TEST(TuningFiles, MergeToTheFastestOfEachInAnyOrder) {
  const Tuning slow = parse_tunings(kTuningsOfVersion1, "it").at(0);
  Tuning fast = slow;
  fast.ms = 0.25;
  Tuning other = slow;
  other.key.gpu = R"(a "quoted" name)";
  const std::vector<Tuning> all = merged({slow, other, fast});
  EXPECT_EQ(to_json(all), to_json(merged({fast, other, other, slow})));
  const std::vector<Tuning> read = parse_tunings(to_json(all), "it");
  ASSERT_EQ(read.size(), 2U);
  EXPECT_EQ(tunings_for(read, slow.key, {}).at(0)->ms, 0.25);
  EXPECT_EQ(tunings_for(read, other.key, {}).at(0)->ms, 0.5);
}

}  // namespace
}  // namespace wefft::test
