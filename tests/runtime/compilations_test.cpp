// Which plans and calls need kernels that their context does not hold yet.
#include "codegen/activity.hpp"
#include "codegen/kernel_source.hpp"
#include "planner/planner.hpp"
#include "tests/runtime/common.hpp"
#include "wefft/language_support.hpp"

namespace wefft::test {
namespace {

/// The kernels that `work` compiles or reads from the cache.
long kernels_fetched_by(const std::function<void()>& work) {
  const long before = activity.kernels;
  work();
  return activity.kernels - before;
}

Problem with_batch(Problem problem, Index batch) {
  problem.batch = batch;
  return problem;
}

std::vector<std::string> kernel_texts(const Problem& problem, const Machine& machine) {
  std::vector<std::string> texts;
  for (const KernelSource& source : generate_kernels(make_blueprint(problem, machine))) texts.push_back(source.text);
  return texts;
}

TEST(BatchCounts, ShareKernelsWithinEachSizeClass) {
  const Problem problems[] = {{.shape = {1024}, .precision = f32},
                              {.shape = {1000}, .kind = r2c},
                              {.shape = {256, 256}, .precision = f32},
                              {.shape = {32, 32, 32}, .kind = r2c, .precision = f32},
                              {.shape = {30, 33, 32}, .kind = r2c, .in_place = true},
                              {.shape = {48, 64}, .kind = Kind::dct2},
                              {.shape = {64, 64}, .kind = Kind::none}};
  for (const Problem& problem : problems) {
    // On GPUs of their own, ranks have a third class, whose stores are cut for overlap.
    for (const Machine& machine : {Machine{}, Machine{.ranks = 4, .gpus = {}}}) {
      if (problem.shape.size() == 1 && machine.ranks > 1) continue;
      const auto texts = [&](Index batch) { return kernel_texts(with_batch(problem, batch), machine); };
      for (Index batch : {3, 4, 7}) EXPECT_EQ(texts(batch), texts(2)) << batch;
      for (Index batch : {4001, 4096, 7777}) EXPECT_EQ(texts(batch), texts(4000)) << batch;
    }
  }
}

TEST(BatchCounts, ShareTheKernelsThatOverlapALink) {
  const auto texts = [](Index batch) { return kernel_texts({.shape = {256, 256}, .batch = batch}, Machine{4}); };
  for (Index batch : {4001, 4096, 7777}) EXPECT_EQ(texts(batch), texts(4000)) << batch;
}

class Compilations : public BackendTest {
 protected:
  /// Runs several batch counts, and expects only the first to need kernels.
  void expect_batches_to_share(int ranks, const Problem& problem, const PlanOptions& options = {}) {
    const Context context = make_context(ranks);
    const Plan first(context, with_batch(problem, 4), options);
    for (Index batch : {2, 7, 37}) {
      std::optional<Plan> plan;
      EXPECT_EQ(kernels_fetched_by([&] { plan.emplace(context, with_batch(problem, batch), options); }), 0) << batch;
      expect_right(context, *plan, with_batch(problem, batch));
    }
  }
};
WEFFT_TEST_ON(kEachDevice, Compilations);

TEST_P(Compilations, NoneForANewBatchOfLines) { expect_batches_to_share(1, {.shape = {24}, .kind = r2c}); }

TEST_P(Compilations, NoneForANewBatchOnPencils) { expect_batches_to_share(4, uneven_pencils()); }

TEST_P(Compilations, NoneForANewBatchOfPlanes) {
  expect_batches_to_share(1, {.shape = {16, 32}}, {.choices = R"({"plane_lead": 3})"});
}

TEST_P(Compilations, ADeferredPlanFetchesEachDirectionAtItsFirstCall) {
  const Context context = make_context(1);
  detail::compile_sparingly(context);
  const Problem problem{.shape = {6, 10}};
  std::optional<Plan> plan;
  EXPECT_EQ(kernels_fetched_by([&] { plan.emplace(context, problem); }), 0);
  auto input = plan->make_input<Complex>();
  auto output = plan->make_output<Complex>();
  const long backward = kernels_fetched_by([&] { plan->backward(output, input); });
  EXPECT_EQ(kernels_fetched_by([&] { plan->backward(output, input); }), 0);
  const long forward = kernels_fetched_by([&] { plan->forward(input, output); });
  EXPECT_GT(backward, 0);
  EXPECT_GT(forward, 0);
  EXPECT_EQ(kernels_fetched_by([&] { Plan(make_context(1), problem, {.choices = plan->choices()}); }),
            forward + backward);
  expect_right(context, *plan, problem);
}

}  // namespace
}  // namespace wefft::test
