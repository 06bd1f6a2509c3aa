// Real-space arrays of 16 bits. The Python tests have every value and the rounding, against NumPy's and PyTorch's.
#include <bit>

#include "planner/model/cost.hpp"
#include "planner/planner.hpp"
#include "tests/runtime/common.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

Problem in_format(Problem problem, Format format) {
  problem.precision = f32;
  problem.input_format = format;
  return problem;
}

// The bits of a small integer, which both formats hold exactly.
std::uint16_t bits_of(int value, Format format) {
  const auto single = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return static_cast<std::uint16_t>(format == Format::bf16 ? single >> 16 : (single >> 13) - (112 << 10));
}

void expect_as_in_full(const Context& context, const Problem& problem) {
  SCOPED_TRACE(describe(problem));
  Plan narrow(context, problem);
  Plan wide(context, in_format(problem, Format::full));
  auto shorts = narrow.make_input<std::uint16_t>();
  auto floats = wide.make_input<float>();
  Random random(1);
  std::vector<std::vector<std::uint16_t>> given(context.size());
  for (int rank = 0; rank < context.size(); ++rank) {
    std::vector<float> values;
    for (std::size_t index = 0; index < floats.size(rank); ++index) {
      const auto value = static_cast<int>(random.between(1, 100));
      values.push_back(static_cast<float>(value));
      given[rank].push_back(bits_of(value, problem.input_format));
    }
    floats.copy_from_host(values, rank);
    shorts.copy_from_host(given[rank], rank);
  }
  auto spectrum = narrow.make_output<std::byte>();
  auto later = narrow.make_input<std::uint16_t>();
  wide.forward(floats, spectrum);
  narrow.backward(spectrum, later);
  for (int rank = 0; rank < context.size(); ++rank) EXPECT_EQ(later.to_host(rank), given[rank]);
  auto back = wide.make_input<float>();
  narrow.forward(shorts, spectrum);
  wide.backward(spectrum, back);
  for (int rank = 0; rank < context.size(); ++rank) {
    const std::vector<float> found = back.to_host(rank);
    const std::vector<float> wanted = floats.to_host(rank);
    for (std::size_t index = 0; index < found.size(); ++index) ASSERT_NEAR(found[index], wanted[index], 1e-3);
  }
}

using Formats = BackendTest;

TEST_P(Formats, OnOneRank) {
  expect_as_in_full(make_context(1), in_format({.shape = {6, 20}, .kind = r2c, .batch = 3}, Format::f16));
  expect_as_in_full(make_context(1), in_format({.shape = {7, 37}, .kind = Kind::dct2}, Format::bf16));
}

TEST_P(Formats, BetweenRanks) {
  expect_as_in_full(make_context(4),
                    in_format({.shape = {6, 5, 8}, .kind = r2c, .decomposition = {1, 2, 2}}, Format::bf16));
  expect_as_in_full(make_context(2), in_format({.shape = {60}, .kind = r2c}, Format::f16));
}

TEST_P(Formats, RefuseArraysOfFloats) {
  Plan plan(make_context(1), in_format({.shape = {8}, .kind = r2c}, Format::f16));
  EXPECT_TRUE(throws<BadRequest>([&] { plan.make_input<float>(); }, {"f16", "two bytes"}));
}

WEFFT_TEST_ON(kEachDevice, Formats);

TEST(FormatPlans, TakeNoSweepMore) {
  for (int ranks : {1, 8}) {
    for (Direction direction : kDirections) {
      const auto sweeps = [&](Format format) {
        return cost_of(make_program(make_blueprint(in_format({.shape = {256, 256, 255}, .kind = r2c}, format), {ranks}),
                                    direction, 0))
            .sweeps;
      };
      EXPECT_EQ(sweeps(Format::bf16), sweeps(Format::full));
    }
  }
}

TEST(FormatPlans, NeedRealSinglesOutOfPlace) {
  const auto is_refused = [](const Problem& problem, std::string_view reason) {
    return throws<BadRequest>([&] { make_blueprint(problem, {}); }, {reason});
  };
  EXPECT_TRUE(is_refused(in_format({.shape = {8}}, Format::f16), "real numbers"));
  EXPECT_TRUE(is_refused({.shape = {8}, .kind = r2c, .input_format = Format::bf16}, "precision f32"));
  EXPECT_TRUE(is_refused(in_format({.shape = {8}, .kind = r2c, .in_place = true}, Format::f16), "out of place"));
}

}  // namespace
}  // namespace wefft::test
