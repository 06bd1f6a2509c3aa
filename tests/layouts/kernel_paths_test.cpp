// Ways through the kernels that small random problems seldom take.
#include <limits>

#include "runtime/plan/state.hpp"
#include "tests/runtime/common.hpp"

namespace wefft::test {
namespace {

class LayoutKernels : public BackendTest {};
WEFFT_TEST_ON(kEachDevice, LayoutKernels);

TEST_P(LayoutKernels, CopyLongRowsOfNarrowElementsBetweenOddBoxes) {
  const Storage odd{.blocks = {{.box = {{0, 0}, {5, 301}}}, {.box = {{0, 301}, {5, 32}}}}};
  Storage ghosted = odd;
  ghosted.ghosts = {1};
  for (int bytes : {2, 4, 8, 16}) {
    expect_right(make_context(2),
                 {.shape = {5, 333}, .kind = Kind::none, .output = bytes == 4 ? odd : ghosted, .element_bytes = bytes});
  }
  // Conversions and scaling take the same way.
  expect_right(make_context(2), {.shape = {5, 333}, .kind = {c2c, Kind::none}, .output = ghosted},
               {.engine = Engine::cufft});
}

TEST_P(LayoutKernels, TurnPairsOfTwoByteElements) {
  expect_right(make_context(1),
               {.shape = {70, 66}, .kind = Kind::none, .output = {.order = fortran_order}, .element_bytes = 2});
}

TEST_P(LayoutKernels, TurnLinesFromCToFortranOrder) {
  expect_right(make_context(2), {.shape = {48, 80}, .kind = r2c, .output = {.order = fortran_order}});
}

TEST_P(LayoutKernels, NumberStridedLinesAcrossGhostCells) {
  for (std::int64_t layers : {1, 2}) {
    expect_right(make_context(1), {.shape = {6, 17, 18},
                                   .kind = {c2c, Kind::none, Kind::none},
                                   .precision = f32,
                                   .output = {.ghosts = {layers}}});
  }
}

TEST_P(LayoutKernels, JoinPaddedAxesAndCosinesIntoPlaneKernels) {
  const Problem problem{.shape = {3, 32, 48}, .kind = {Kind::none, r2c, Kind::dct2}, .pad = {1, 1.5, 1.5}};
  const Context context = make_context(1);
  Plan plan(context, problem, {.choices = R"({"plane_lead": 2})"});
  EXPECT_NE(plan.describe().find("dct2 axis 2 and r2c axis 1"), std::string::npos);
  expect_right(context, plan, problem);
}

TEST_P(LayoutKernels, StageAnUnalignedArrayWithGapsOnlyIfItsRowsAreAligned) {
  const Context context = make_context(2);
  for (std::int64_t layers : {1, 2}) {
    const Problem problem{
        .shape = {4, 6}, .precision = f32, .input = {.ghosts = {layers}}, .output = {.ghosts = {layers}}};
    Plan plan(context, problem);
    for (Direction direction : kDirections) {
      Trial trial(context, plan, problem, direction, random_source(problem, direction, 1), 1);
      trial.run(plan);
      trial.expect_right();
    }
    EXPECT_EQ(detail::Access::state(plan)->stand_ins[0][0] != nullptr, layers == 2);
  }
}

TEST_P(LayoutKernels, KeepRealBatchMembersApart) {
  const Problem problem{.shape = {9, 8}, .kind = Kind::dct2, .batch = 3, .input = {.interleaved = true}};
  const Context context = make_context(1);
  Plan plan(context, problem);
  Field source = random_source(problem, Direction::forward, 1);
  for (int point = 0; point < source.points_per_member(); ++point) source.values[point] *= 0x1p-20L;
  source.values.back() = std::numeric_limits<long double>::quiet_NaN();
  Trial trial(context, plan, problem, Direction::forward, source);
  trial.run(plan);
  EXPECT_LE(trial.errors()[0], error_bound(f64));
  EXPECT_LE(trial.errors()[1], error_bound(f64));
}

// Each kind runs along rows and across them, with an even and an odd length, on real and on complex lines.
class EveryRealKind : public BackendTest {
 protected:
  static void expect_right_with(Kind kind) {
    const Context context = make_context(2);
    expect_right(context, {.shape = {45, 64}, .kind = kind, .norm = Norm::ortho}, options());
    if (GetParam().device == Device::cpu) return;  // where kernels take long to build
    expect_right(context, {.shape = {96, 49}, .kind = kind, .precision = f32}, options());
    expect_right(context, {.shape = {40, 33}, .kind = kind, .numbers = Numbers::complex, .pad = 1.5}, options());
  }
};
constexpr Backend kCpuAndEachGpuEngine[] = {{Device::cpu}, {Device::gpu}, {Device::gpu, Engine::cufft}};
WEFFT_TEST_ON(kCpuAndEachGpuEngine, EveryRealKind);

TEST_P(EveryRealKind, Dct1) { expect_right_with(Kind::dct1); }
TEST_P(EveryRealKind, Dct2) { expect_right_with(Kind::dct2); }
TEST_P(EveryRealKind, Dct3) { expect_right_with(Kind::dct3); }
TEST_P(EveryRealKind, Dct4) { expect_right_with(Kind::dct4); }
TEST_P(EveryRealKind, Dst1) { expect_right_with(Kind::dst1); }
TEST_P(EveryRealKind, Dst2) { expect_right_with(Kind::dst2); }
TEST_P(EveryRealKind, Dst3) { expect_right_with(Kind::dst3); }
TEST_P(EveryRealKind, Dst4) { expect_right_with(Kind::dst4); }
TEST_P(EveryRealKind, HalfComplex) { expect_right_with(Kind::halfcomplex); }

}  // namespace
}  // namespace wefft::test
