// Tuning through the public interface, and the files that it leaves.
#include <fmt/core.h>

#include <filesystem>

#include "codegen/files.hpp"
#include "planner/choices_json.hpp"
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

  /// Saves that the problem is fastest on this grid.
  fs::path save_grid(const std::vector<int>& grid, const Choices& fixed = {}, double ms = 1) {
    const Context context = context_with_log();
    const detail::ContextState& state = *detail::Access::state(context);
    Choices choices = fixed;
    choices.grid = grid;
    return TuningFolder().save({tuning_key(problem, state.machine, state.backend->name()), fixed,
                                make_blueprint(problem, state.machine, choices).choices, ms, 2});
  }

  ScratchFolder folder{fs::temp_directory_path()};
  ScopedVariable variable{"WEFFT_TUNING_DIR", folder.path()};
  Problem problem{.shape = {8, 6, 10}, .kind = r2c};
  std::string logged;
};
WEFFT_TEST_ON(kEachDevice, Tunings);

TEST_P(Tunings, AnEffortSearchesOnceAndLaterPlansFollow) {
  const PlanOptions tuned{.effort = Effort::tune, .tuning_budget = std::chrono::milliseconds(1500)};
  const Context context = context_with_log();
  Plan plan(context, problem, tuned);
  expect_right(context, plan, problem);
  const std::vector<fs::path> files(fs::directory_iterator(folder.path()), {});
  ASSERT_EQ(files.size(), 1U);
  const std::string saved = read_file(files[0]);
  EXPECT_EQ(to_json(read_tunings(files[0]).at(0).choices), plan.choices());

  for (const PlanOptions& later : {PlanOptions{}, tuned}) {
    const Plan again(context_with_log(), problem, later);
    EXPECT_EQ(again.choices(), plan.choices());
    EXPECT_NE(again.describe().find("saved tuning"), std::string::npos);
  }
  EXPECT_EQ(read_file(files[0]), saved);
  EXPECT_EQ(logged, "");
}

TEST_P(Tunings, AreKeyedOnTheProblemAndTheMachine) {
  const std::vector<int> usual = grid_of(Plan(context_with_log(), problem));
  save_grid({1, 4});
  Problem spelled_out = problem;
  spelled_out.kind = {c2c, c2c, r2c};
  EXPECT_EQ(grid_of(Plan(context_with_log(), spelled_out)), (std::vector{1, 4}));
  EXPECT_EQ(grid_of(Plan(context_with_log(), problem, {.effort = Effort::estimate})), usual);

  const auto is_followed = [](const Context& context, const Problem& other) {
    detail::ContextState& state = *detail::Access::state(context);
    return !saved_blueprints(state, make_blueprint(other, state.machine), {}).empty();
  };
  Problem narrow = problem;
  narrow.wire = Wire::f32;
  EXPECT_TRUE(is_followed(context_with_log(), problem));
  EXPECT_FALSE(is_followed(context_with_log(), narrow));
  EXPECT_FALSE(is_followed(context_with_log(2), problem));
  EXPECT_FALSE(is_followed(local_context(GetParam().device, 4, {.machine = R"({"ranks_per_node": 2})"}), problem));
}

TEST_P(Tunings, GiveWayToWhatTheCallerFixed) {
  save_grid({1, 4});
  EXPECT_EQ(grid_of(Plan(context_with_log(), problem, {.choices = R"({"grid": [4]})"})), std::vector{4});
  EXPECT_EQ(grid_of(Plan(context_with_log(), problem, {.engine = Engine::generated})), (std::vector{1, 4}));
  const Plan by_library(context_with_log(), problem, {.engine = Engine::cufft});
  EXPECT_EQ(parse_choices(by_library.choices()).engines.at(0), Engine::cufft);
}

TEST_P(Tunings, OfANarrowerSearchAreNotFollowed) {
  save_grid({1, 4}, {.engines = {Engine::cufft}});
  EXPECT_EQ(parse_choices(Plan(context_with_log(), problem).choices()).engines.at(0), Engine::generated);
  EXPECT_EQ(grid_of(Plan(context_with_log(), problem, {.engine = Engine::cufft})), (std::vector{1, 4}));
}

TEST_P(Tunings, NeverMoveTheArraysOfAnEarlierPlan) {
  save_grid({1, 4});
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
  TuningFolder().save({tuning_key(problem, state.machine, state.backend->name()), {}, larger.choices, 1, 2});
  EXPECT_EQ(parse_choices(Plan(context, problem, {.workspace = small}).choices()).transport, Transport::peer);
}

TEST_P(Tunings, DamageIsReportedAndCostsOnlyItsFile) {
  const std::string whole = read_file(save_grid({1, 4}));
  write_file(folder.path() / "cut.json", whole.substr(0, whole.size() / 2));
  write_file(folder.path() / "later.json", R"({"version": 2, "tunings": []})");
  write_file(folder.path() / "odd.json", R"({"version": 1, "tunings": [{"problem": 3}]})");
  const Context context = context_with_log();
  EXPECT_EQ(grid_of(Plan(context, problem)), (std::vector{1, 4}));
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
  const Plan plan(context, problem, {.effort = Effort::tune, .tuning_budget = std::chrono::milliseconds(1)});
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
  Tuning broken = read_tunings(save_grid({1, 4})).at(0);
  broken.ms /= 2;
  broken.choices.orders.pop_back();
  write_file(folder.path() / "all.json", to_json(std::vector{broken}));
  EXPECT_EQ(grid_of(Plan(context_with_log(), problem)), (std::vector{1, 4}));
  EXPECT_NE(logged.find("all.json"), std::string::npos) << logged;
}

TEST_P(Tunings, WithinAWorkspaceLeaveTheFreeWinnerAlone) {
  const fs::path free = save_grid({1, 4});
  const std::string before = read_file(free);
  const Context context = context_with_log();
  const TuningReport report =
      tune_plan(detail::Access::state(context), problem, {.workspace = Workspace(context, 1 << 20)},
                {.budget = std::chrono::milliseconds(1)});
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
  EXPECT_EQ(to_json(parse_tunings(to_json(tunings), "it")), to_json(tunings));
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
