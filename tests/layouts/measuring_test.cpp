// The checks that the tuner and the benchmarks rely on, and tuning itself, for each feature.
#include <filesystem>

#include "codegen/files.hpp"
#include "planner/problem/accuracy.hpp"
#include "runtime/measure/plan_arrays.hpp"
#include "runtime/plan/tuning_file.hpp"
#include "runtime/plan_request.hpp"
#include "tests/layouts/samples.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

class Measuring : public SampleTest {};
WEFFT_TEST_ON(samples_on_each_device(), Measuring);

TEST_P(Measuring, PassesARightPlanAndSeesAWrongOne) {
  const Context context = make_context();
  Plan plan(context, problem());
  expect_right(context, plan, problem());
  PlanArrays arrays(plan);
  for (Direction direction : kDirections) EXPECT_LE(arrays.error_of(direction), wefft::error_bound(problem()));

  // The plan no longer does what its problem says.
  Problem& claimed = detail::Access::state(plan)->blueprint.problem;
  if (is_reshape(claimed)) return;
  claimed.norm = Norm::forward;
  for (Direction direction : kDirections) EXPECT_GT(arrays.error_of(direction), 0.1);
}

TEST_P(Measuring, TunesAndLaterPlansFollow) {
  if (WEFFT_SANITIZE && !problem().sphere) GTEST_SKIP() << "each candidate's kernels compile slowly here";
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  const ScopedVariable variable("WEFFT_TUNING_DIR", folder.path());
  const Context context = make_context();
  tune_plan(detail::Access::state(context), problem(), {},
            {.budget = std::chrono::milliseconds(1), .start = {.transport = Transport::copy}});
  Plan plan(context, problem());
  expect_right(context, plan, problem());

  Problem later = problem();
  if (later.sphere && later.sphere->wave_vectors.empty()) later.sphere->k_point = {-0.1, 0.2, 0};
  if (later.sphere && !later.sphere->wave_vectors.empty()) later.sphere->wave_vectors.back().back() = {1, 2, 1};
  const Context fresh = make_context();
  Plan again(fresh, later);
  EXPECT_NE(again.describe().find("saved tuning"), std::string::npos);
  expect_right(fresh, again, later);
}

class ComparingBits : public BackendTest {};
WEFFT_TEST_ON(kEachDevice, ComparingBits);

TEST_P(ComparingBits, SeesOneWrongBit) {
  const Context context = make_context(1);
  const Problem problem{.shape = {3, 5}, .kind = Kind::none, .input = {.ghosts = {1}}, .element_bytes = 16};
  const Layout layout = detail::Access::layout(make_blueprint(problem, {}), Direction::forward, 0);
  Array<std::byte> array(detail::Blocks(context, {layout.bytes()}));
  const BlockView view{.data = array.data(), .layout = layout, .values = {.is_bits = true}};
  fill(context, view);
  EXPECT_EQ(compare(context, view).error, 0);
  std::vector<std::byte> bytes = array.to_host();
  bytes[(layout.offset() + 1) * 16 - 2] ^= std::byte{1};
  array.copy_from_host(bytes);
  EXPECT_GT(compare(context, view).error, 0);
}

TEST(SphereTuningKey, TellsApartWhatChangesTheWork) {
  const auto key = [](const Problem& problem) { return tuning_key(problem, {}, "a GPU").problem; };
  Problem other = sample_sphere();
  other.sphere->k_point = {};
  EXPECT_EQ(key(other), key(sample_sphere()));
  other.sphere->cutoff /= 2;
  EXPECT_NE(key(other), key(sample_sphere()));

  const auto with_modes = [](int modes) {
    return Problem{.shape = {64, 64, 64},
                   .output = {.blocks = {{.batch_stride = modes}}},
                   .sphere = Sphere{{std::vector<WaveVector>(modes)}}};
  };
  EXPECT_EQ(key(with_modes(16'000)), key(with_modes(17'000)));
  EXPECT_NE(key(with_modes(16'000)), key(with_modes(128'000)));
}

}  // namespace
}  // namespace wefft::test
