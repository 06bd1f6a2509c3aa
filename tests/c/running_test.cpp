// Each kind of plan, made and run through the C interface alone.
#include <numbers>

#include "codegen/files.hpp"
#include "tests/c/fields.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/process.hpp"
#include "tests/support/reference_dft.hpp"
#if WEFFT_HAVE_CUDA
#include "tests/runtime/cuda/cuda_tools.hpp"
#endif

namespace wefft::test {
namespace {

CProblem in_c(const Problem& problem) { return CProblem(wefft_problem_parse, problem_to_json(problem).c_str()); }

void* block_of(const wefft_array* array, int local = 0) {
  void* block = nullptr;
  ok(wefft_array_get_block(array, local, &block));
  return block;
}

class CPlans : public BackendTest {
 protected:
  static CContext context_of(int ranks, const wefft_options* given = nullptr) {
    if (GetParam().device == Device::cpu) return CContext(wefft_context_create_cpu, ranks, given);
    return CContext(wefft_context_create_local, ranks, std::vector(ranks, 0).data(), given);
  }

  // They differ on the CPU too, which ignores them.
  std::vector<wefft_stream> streams_for(int ranks) {
    std::vector<wefft_stream> streams;
    for (int rank = 0; rank < ranks; ++rank) {
      streams.push_back(reinterpret_cast<wefft_stream>(owned_.emplace_back(std::make_shared<int>()).get()));
#if WEFFT_HAVE_CUDA
      if (GetParam().device == Device::gpu) streams.back() = Stream(owned_.emplace_back(make_stream()).get());
#endif
    }
    return streams;
  }

  // Forward on the default stream, and backward on one for each rank.
  void expect_transforms(const wefft_context* context, wefft_plan* plan, const Problem& problem) {
    const Field field = random_source(problem, Direction::forward, 1);
    CField u(context, plan, "input"), u_hat(context, plan, "output"), back(context, plan, "input");
    u.write(field);
    ok(wefft_plan_execute_arrays(plan, WEFFT_FORWARD, u, u_hat, 0, nullptr));
    EXPECT_TRUE(u_hat.holds(reference_dft(problem, Direction::forward, field)));
    const auto streams = streams_for(get(wefft_context_get_integer, context, "local_ranks"));
    ok(wefft_plan_execute_arrays(plan, WEFFT_BACKWARD, u_hat, back, std::ssize(streams), streams.data()));
    ok(wefft_context_synchronize(context));
    EXPECT_TRUE(back.holds(field));
  }

  COptions options{wefft_options_create};

 private:
  std::vector<std::shared_ptr<void>> owned_;
};
WEFFT_TEST_ON(kEachDevice, CPlans);

TEST_P(CPlans, TransformAndSayWhatCppSays) {
  const CContext context = context_of(4);
  const CPlan plan(wefft_plan_create, context, in_c(uneven_pencils()), nullptr);
  expect_transforms(context, plan, uneven_pencils());

  const Plan twin(GetParam().device == Device::cpu ? Context::cpu(4) : Context::local({0, 0, 0, 0}), uneven_pencils());
  EXPECT_EQ(get(wefft_plan_get_text, plan, "choices"), twin.choices());
  EXPECT_EQ(get(wefft_plan_get_text, plan, "problem"), problem_to_json(twin.problem()));
  EXPECT_EQ(get(wefft_plan_get_text, plan, "backward.description"), twin.describe(Direction::backward));
  const CLayout layout(wefft_layout_create, plan, "output", 3);
  const Layout expected = twin.output_layout(3);
  EXPECT_EQ(get(wefft_layout_get_integer, layout, "size"), expected.size());
  EXPECT_EQ(get(wefft_layout_get_integer, layout, "batch_stride"), expected.batch_stride());
  EXPECT_EQ(get(wefft_layout_get_text, layout, "precision"), "f64");
  Integers wavenumbers(per_axis(layout, "extent")[1]);
  ok(wefft_layout_get_wavenumbers(layout, 1, std::ssize(wavenumbers), wavenumbers.data()));
  EXPECT_EQ(wavenumbers, expected.wavenumbers(1));
}

TEST_P(CPlans, RefuseWrongArraysAndStayUsable) {
  const CContext context = context_of(4);
  const CPlan plan(wefft_plan_create, context, in_c(uneven_pencils()), nullptr);
  const CField u(context, plan, "input"), u_hat(context, plan, "output");
  const std::vector<void*> blocks{block_of(u, 0), block_of(u, 1), block_of(u, 2), block_of(u, 3)};
  const CArray small(wefft_array_borrow, 4, blocks.data(), std::vector<std::size_t>(4, 8).data());
  const CArray lone(wefft_array_borrow, 1, blocks.data(), nullptr);
  const auto streams = streams_for(4);
  const auto forward = [&](wefft_array* source, wefft_array* target, int count) {
    return wefft_plan_execute_arrays(plan, WEFFT_FORWARD, source, target, count, streams.data());
  };
  for (int count : {1, 4}) {
    EXPECT_TRUE(refused(forward(small, u_hat, count), "the input has 8 bytes on rank 0"));
    EXPECT_TRUE(refused(forward(u, nullptr, count), "null array"));
  }
  EXPECT_TRUE(refused(forward(lone, u_hat, 1), "has 1 block(s), and the plan takes 4"));
  EXPECT_TRUE(refused(forward(u, u_hat, 3), "there are 3 streams"));
  EXPECT_TRUE(refused(wefft_plan_execute(plan, WEFFT_FORWARD, blocks[0], blocks[1], nullptr), "serves one rank"));
  EXPECT_TRUE(refused(wefft_plan_start_arrays(plan, WEFFT_FORWARD, u, 0, nullptr), "only a halo"));
  EXPECT_TRUE(refused(wefft_plan_bind_real(plan, "gain", 1), "no ports"));
  EXPECT_TRUE(refused(wefft_plan_use_scratch(plan, nullptr, 0), "only a host plan"));
  double number = 0;
  EXPECT_TRUE(refused(wefft_array_copy_to_host(u, 0, &number, sizeof number), "has 8 bytes"));
  EXPECT_TRUE(refused(wefft_array_copy_to_host(small, 0, &number, sizeof number), "borrowed"));
  wefft_layout* layout = nullptr;
  EXPECT_TRUE(refused(wefft_layout_create(plan, "mask", 0, &layout), "port.mask"));
  EXPECT_TRUE(refused(wefft_layout_create(plan, "input", 4, &layout), "rank 4"));
  expect_transforms(context, plan, uneven_pencils());
}

TEST_P(CPlans, ShareAWorkspaceWhoseHandleIsGone) {
  const CContext context = context_of(4);
  const CProblem problem = in_c(uneven_pencils());
  std::size_t bytes = 0;
  ok(wefft_workspace_bytes_for(context, problem, options, &bytes));
  ok(wefft_options_set_workspace(options, CWorkspace(wefft_workspace_create, context, bytes + 256)));
  const CPlan plan(wefft_plan_create, context, problem, options);
  options.reset();
  EXPECT_EQ(get(wefft_workspace_get_integer, CWorkspace(wefft_workspace_of_plan, plan), "bytes"), bytes + 256);
  expect_transforms(context, plan, uneven_pencils());

  const CField memory(context, plan, "input");
  const std::vector<void*> blocks{block_of(memory, 0), block_of(memory, 1), block_of(memory, 2), block_of(memory, 3)};
  const COptions borrowing(wefft_options_create);
  ok(wefft_options_set_workspace(borrowing, CWorkspace(wefft_workspace_borrow, context, 4, blocks.data(), 16)));
  wefft_plan* cramped = nullptr;
  EXPECT_TRUE(refused(wefft_plan_create(context, problem, borrowing, &cramped), "16 bytes"));
}

TEST_P(CPlans, LoadAFileAndItsBytes) {
  if (!WEFFT_HAVE_CUDA) GTEST_SKIP() << "compiling a plan file needs NVRTC";
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  const std::string file = folder.path() / "c.plan";
  const Problem problem{.shape = {8, 6}, .kind = r2c};
  const CContext context = context_of(2);
  ok(wefft_options_set_text(options, "machine", get(wefft_context_get_text, context, "machine").c_str()));
  ok(wefft_plan_compile(file.c_str(), in_c(problem), options));
  expect_transforms(context, CPlan(wefft_plan_load, context, file.c_str(), nullptr), problem);
  const std::string contents = read_file(file);
  expect_transforms(context, CPlan(wefft_plan_load_bytes, context, contents.data(), contents.size(), nullptr), problem);
  wefft_plan* plan = nullptr;
  EXPECT_TRUE(refused(wefft_plan_load(context_of(3), file.c_str(), nullptr, &plan), "2 ranks"));
}

TEST_P(CPlans, TuneAndLogThatTheyCannotSave) {
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  write_file(folder.path() / "file", "");
  const ScopedVariable unwritable("WEFFT_TUNING_DIR", folder.path() / "file" / "below");
  std::string logged;
  const COptions logging(wefft_options_create);
  const auto log = [](const char* message, void* text) { *static_cast<std::string*>(text) += message; };
  ok(wefft_options_set_log(logging, log, &logged));
  const CContext context = context_of(4, logging);
  ok(wefft_options_set_text(options, "effort", "tune"));
  ok(wefft_options_set_real(options, "tuning_budget", 1e-3));
  const CPlan plan(wefft_plan_create, context, in_c(uneven_pencils()), options);
  EXPECT_NE(logged.find("WEFFT_TUNING_DIR"), std::string::npos) << logged;
  expect_transforms(context, plan, uneven_pencils());
}

TEST_P(CPlans, KeepToAWorkspaceLimit) {
  ok(wefft_options_set_integer(options, "workspace_limit", 0));
  wefft_plan* plan = nullptr;
  EXPECT_EQ(wefft_plan_create(context_of(4), in_c(in_place(uneven_pencils())), options, &plan), WEFFT_UNSUPPORTED);
  EXPECT_NE(std::string(wefft_last_error()).find("the workspace limit is 0"), std::string::npos);
}

TEST_P(CPlans, KeepWhatIsBoundToAPipeline) {
  const Operator scale{.body = "out[0] = gain * mask * in[0]; total += out[0];",
                       .ports = {{"gain"}, {"mask", Role::field}, {"total", Role::sum}}};
  const CContext context = context_of(2);
  const Problem problem{.shape = {4, 3}, .kind = Kind::none, .numbers = Numbers::real, .pipeline = {scale}};
  const CPlan plan(wefft_plan_create, context, in_c(problem), nullptr);
  EXPECT_EQ(get(wefft_plan_get_text, plan, "ports"), "gain,mask,total");
  CField u(context, plan, "input"), v(context, plan, "output"), total(context, plan, "port.total");
  u.write(Field(1, {4, 3}, 2));
  {
    CField mask(context, plan, "port.mask");
    mask.write(Field(1, {4, 3}, 3));
    ok(wefft_plan_bind_array(plan, "mask", mask));
  }
  ok(wefft_plan_bind_array(plan, "total", total));
  const auto streams = streams_for(2);
  const auto run = [&](int count) {
    return wefft_plan_execute_arrays(plan, WEFFT_FORWARD, u, v, count, streams.data());
  };
  for (int count : {1, 2}) EXPECT_TRUE(refused(run(count), "binds nothing to the parameter 'gain'"));
  for (int count : {1, 2}) {
    ok(wefft_plan_bind_real(plan, "gain", 5 * count));
    ok(run(count));
    EXPECT_TRUE(v.holds(Field(1, {4, 3}, 30 * count)));
    EXPECT_EQ(total.numbers(1), std::vector{12 * 30.0 * count});
  }
  EXPECT_TRUE(refused(wefft_plan_bind_real(plan, "loss", 1), "choose one of gain, mask, total"));
  EXPECT_TRUE(refused(wefft_plan_execute_arrays(plan, WEFFT_BACKWARD, u, v, 0, nullptr), "runs only forward"));
  ok(wefft_plan_bind_complex(plan, "gain", 1, 1));
  EXPECT_TRUE(refused(run(1), "'gain' takes a number of the type real"));
}

TEST_P(CPlans, StartAndFinishAHalo) {
  const Problem problem{.shape = {4}, .input = {.ghosts = {1}}, .numbers = Numbers::real, .halo = Halo()};
  Field field(1, {4});
  field.values = {1, 2, 3, 4};
  const CContext two = context_of(2);
  const CPlan plan(wefft_plan_create, two, in_c(problem), nullptr);
  CField u(two, plan, "input");
  const auto streams = streams_for(2);
  for (int count : {1, 2}) {
    u.write(field);
    ok(wefft_plan_start_arrays(plan, WEFFT_FORWARD, u, count, streams.data()));
    ok(wefft_plan_finish_arrays(plan, count, streams.data()));
    EXPECT_EQ(u.numbers(1), (std::vector<double>{2, 3, 4, 1}));
  }

  const CContext one = context_of(1);
  const CPlan alone(wefft_plan_create, one, in_c(problem), nullptr);
  CField v(one, alone, "input");
  v.write(field);
  ok(wefft_plan_start(alone, WEFFT_FORWARD, block_of(v), streams[0]));
  ok(wefft_plan_finish(alone, streams[0]));
  EXPECT_EQ(v.numbers(0), (std::vector<double>{4, 1, 2, 3, 4, 1}));
}

TEST_P(CPlans, SolvePoissonsEquation) {
  const CContext context = context_of(2);
  const CProblem grid = in_c({.shape = {4, 6}});
  wefft_plan* sizeless = nullptr;
  EXPECT_TRUE(refused(wefft_plan_create_poisson(context, grid, options, &sizeless), "'domain.lengths'"));
  const std::vector lengths{std::numbers::pi, 2 * std::numbers::pi};
  ok(wefft_options_set_reals(options, "domain.lengths", 2, lengths.data()));
  ok(wefft_options_set_text(options, "domain.boundaries", "dirichlet,periodic"));
  const CPlan plan(wefft_plan_create_poisson, context, grid, options);

  Field solution(1, {4, 6}), source(1, {4, 6});
  for (int point = 0; point < 24; ++point) {
    const int i = point / 6, j = point % 6;
    solution.values[point] = std::sin((i + 0.5) * lengths[0] / 4) * std::cos(2 * j * lengths[1] / 6);
    source.values[point] = -5.0L * solution.values[point];
  }
  const auto streams = streams_for(2);
  CField f(context, plan, "input"), u(context, plan, "output");
  f.write(source);
  for (int count : {1, 2}) {
    u.write(source);
    ok(wefft_plan_execute_arrays(plan, WEFFT_FORWARD, f, u, count, streams.data()));
    EXPECT_TRUE(u.holds(solution));
  }
}

TEST_P(CPlans, TransformHostArraysUntilTheyAreStopped) {
  bool stops = false;
  ok(wefft_options_set_progress(
      options, [](double, void* flag) { return int{*static_cast<bool*>(flag)}; }, &stops));
  ok(wefft_options_set_integer(options, "memory_limit", 1 << 28));
  const CPlan plan(wefft_plan_create_host, context_of(2), in_c({.shape = {2, 4}, .kind = r2c}), options);
  EXPECT_EQ(get(wefft_plan_get_integer, plan, "forward.rounds"), 1);
  EXPECT_EQ(per_axis(CLayout(wefft_layout_create, plan, "output", WEFFT_OWN_RANK), "extent"), (Integers{2, 3}));

  std::vector<double> u{1, 2, 3, 4, 5, 6, 7, 8}, back(8);
  std::vector<Complex> u_hat(6);
  ok(wefft_plan_execute(plan, WEFFT_FORWARD, u.data(), u_hat.data(), nullptr));
  EXPECT_EQ(u_hat, (std::vector<Complex>{36, {-4, 4}, -4, -16, 0, 0}));
  ok(wefft_plan_execute(plan, WEFFT_BACKWARD, u_hat.data(), back.data(), nullptr));
  EXPECT_EQ(back, u);

  EXPECT_TRUE(refused(wefft_plan_execute(plan, WEFFT_FORWARD, u.data(), u_hat.data(), streams_for(1)[0]), "no stream"));
  wefft_array* array = nullptr;
  EXPECT_TRUE(refused(wefft_array_create(plan, "input", &array), "wefft_pinned_allocate"));
  stops = true;
  EXPECT_TRUE(
      fails_with(WEFFT_STOPPED, wefft_plan_execute(plan, WEFFT_FORWARD, u.data(), u_hat.data(), nullptr), "stopped"));
}

}  // namespace
}  // namespace wefft::test
