// What layouts report.
#include <numbers>

#include "tests/runtime/common.hpp"

namespace wefft::test {
namespace {

using Numbers = std::vector<std::int64_t>;

class ReportedLayouts : public BackendTest {};
WEFFT_TEST_ON(kEachDevice, ReportedLayouts);

Field plane_wave(const Numbers& shape, const Numbers& wavenumbers) {
  Field wave(1, shape);
  for (std::int64_t point = 0; point < wave.points_per_member(); ++point) {
    long double turns = 0;
    std::int64_t rest = point;
    for (int axis = 2; axis >= 0; --axis) {
      turns += static_cast<long double>(rest % shape[axis] * wavenumbers[axis]) / shape[axis];
      rest /= shape[axis];
    }
    wave.values[point] = std::polar(1.0L, 2 * std::numbers::pi_v<long double> * turns);
  }
  return wave;
}

// Reads a block as a user would, by strides and wavenumbers.
void find_peaks(const std::vector<Complex>& block, const Layout& layout, std::vector<Numbers>& peaks) {
  const Numbers kx = layout.wavenumbers(0);
  const Numbers ky = layout.wavenumbers(1);
  const Numbers kz = layout.wavenumbers(2);
  const Numbers& strides = layout.strides();
  for (std::size_t i = 0; i < kx.size(); ++i) {
    for (std::size_t j = 0; j < ky.size(); ++j) {
      for (std::size_t k = 0; k < kz.size(); ++k) {
        if (std::abs(block.at(i * strides[0] + j * strides[1] + k * strides[2])) < 1e-9) continue;
        peaks.push_back({kx[i], ky[j], kz[k]});
      }
    }
  }
}

TEST_P(ReportedLayouts, PutAPlaneWaveAtItsWavenumber) {
  const Context context = make_context(4);
  const Numbers wavenumbers{-2, 3, -1};
  for (const Decomposition& grid : {Decomposition{1, 4}, Decomposition{4, 1}, Decomposition{2, 2}}) {
    const Problem problem{.shape = {6, 8, 5}, .decomposition = grid};
    Plan plan(context, problem);
    auto u = plan.make_input<Complex>();
    auto u_hat = plan.make_output<Complex>();
    scatter(plane_wave(problem.shape, wavenumbers), source_layouts(context, plan, Direction::forward), u);
    plan.forward(u, u_hat);

    std::vector<Numbers> peaks;
    for (int rank = 0; rank < context.size(); ++rank) find_peaks(u_hat.to_host(rank), plan.output_layout(rank), peaks);
    EXPECT_EQ(peaks, std::vector<Numbers>{wavenumbers});
  }
}

TEST_P(ReportedLayouts, DescribeUnevenPencils) {
  const Plan plan(make_context(4), uneven_pencils());

  const Layout input = plan.input_layout(1);
  EXPECT_EQ(input.global_shape(), (Numbers{5, 7, 6}));
  EXPECT_EQ(input.box(), (Box{{0, 4, 0}, {3, 3, 6}}));
  EXPECT_EQ(input.strides(), (Numbers{18, 6, 1}));
  EXPECT_FALSE(input.is_complex());
  EXPECT_EQ(input.size(), 54U);
  EXPECT_EQ(input.bytes(), 54 * sizeof(double));

  const Layout output = plan.output_layout(3);
  EXPECT_EQ(output.global_shape(), (Numbers{5, 7, 4}));
  EXPECT_EQ(output.box(), (Box{{0, 4, 2}, {5, 3, 2}}));
  EXPECT_EQ(output.strides(), (Numbers{6, 2, 1}));
  EXPECT_TRUE(output.is_complex());
  EXPECT_EQ(output.bytes(), 30 * sizeof(Complex));
  EXPECT_EQ(output.wavenumbers(0), (Numbers{0, 1, 2, -2, -1}));
  EXPECT_EQ(output.wavenumbers(1), (Numbers{-3, -2, -1}));
  EXPECT_EQ(output.wavenumbers(2), (Numbers{2, 3}));
}

TEST_P(ReportedLayouts, GiveTheNyquistModeNumpysSign) {
  const Layout output = Plan(make_context(2), small_slabs()).output_layout();
  EXPECT_EQ(output.wavenumbers(0), (Numbers{0, 1, 2, 3, -4, -3, -2, -1}));
  EXPECT_EQ(output.wavenumbers(2), (Numbers{0, 1, 2, 3, 4, 5}));
}

TEST_P(ReportedLayouts, PadRealRowsInPlace) {
  const Plan plan(make_context(4), in_place(uneven_pencils()));
  EXPECT_EQ(plan.input_layout(0).strides(), (Numbers{32, 8, 1}));
  for (int rank = 0; rank < 4; ++rank) EXPECT_EQ(plan.input_layout(rank).bytes(), plan.output_layout(rank).bytes());
}

TEST_P(ReportedLayouts, RefuseRanksAndAxesThatDoNotExist) {
  const Plan plan(make_context(4), uneven_pencils());
  EXPECT_TRUE(throws<BadRequest>([&] { plan.input_layout(4); }, {"4"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.output_layout(-1); }, {"-1"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.output_layout().wavenumbers(3); }, {"3"}));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.output_layout().wavenumbers(-1); }));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.input_layout().wavenumbers(0); }));
}

}  // namespace
}  // namespace wefft::test
