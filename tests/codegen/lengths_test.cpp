// Generated transforms of each length, against long double.
#include <numeric>
#include <set>

#include "planner/ir/radices.hpp"
#include "runtime/measure/precise_dft.hpp"
#include "tests/codegen/common.hpp"

namespace wefft::test {
namespace {

struct LengthCase {
  Device device;
  Precision precision;
  Index length;
  std::vector<LineKind> kinds = {std::begin(kLineKinds), std::end(kLineKinds)};
};

std::ostream& operator<<(std::ostream& out, const LengthCase& one) {
  return out << Backend{one.device} << "_" << name_of(one.precision) << "_" << one.length;
}

// Adds drawn lengths until there are `size`.
std::set<Index> with_sample(std::set<Index> lengths, const std::vector<Index>& pool, int size) {
  Random random(1);
  while (std::ssize(lengths) < size) lengths.insert(pool[random.between(0, count(pool) - 1)]);
  return lengths;
}

std::vector<LengthCase> gpu_cases(const std::set<Index>& lengths) {
  std::vector<LengthCase> cases;
  for (Precision precision : {f32, f64}) {
    for (Index length : lengths) cases.push_back({Device::gpu, precision, length});
  }
  return cases;
}

std::vector<LengthCase> short_cases() {
  const std::vector<Index> lengths = smooth_lengths(2, 512);
  return gpu_cases({lengths.begin(), lengths.end()});
}

std::vector<LengthCase> long_cases() {
  std::vector<LengthCase> cases =
      gpu_cases(with_sample({2187, 2197, 3125, 4095, 4096, 8192}, smooth_lengths(513, 4096), 22));
  cases.push_back({Device::gpu, f64, 14000});
  cases.push_back({Device::gpu, f32, 28672});
  return cases;
}

// Each length has one kind and precision, since they are many and compile slowly.
std::vector<LengthCase> drawn_cases(Device device, const std::set<Index>& lengths) {
  Random random(2);
  std::vector<LengthCase> cases;
  for (Index length : lengths)
    cases.push_back({device, random.pick({f32, f64}), length, {kLineKinds[random.between(0, 2)]}});
  return cases;
}

std::vector<Index> all_lengths(Index least, Index most) {
  std::vector<Index> lengths(most - least + 1);
  std::iota(lengths.begin(), lengths.end(), least);
  return lengths;
}

// All that `short_cases` leaves up to 1024, and a sample above.
std::vector<LengthCase> other_cases() {
  std::set<Index> lengths = with_sample({4099, 257 * 255}, all_lengths(1025, 7000), 40);
  std::ranges::set_difference(all_lengths(2, 1024), smooth_lengths(2, 512), std::inserter(lengths, lengths.end()));
  return drawn_cases(Device::gpu, lengths);
}

// The lengths take the precisions in turn.
std::vector<LengthCase> sampled_cases() {
  std::vector<LengthCase> cases;
  const std::set<Index> short_ones = with_sample({2, 4096}, smooth_lengths(3, 512), 20);
  for (Index length : with_sample(short_ones, smooth_lengths(513, 4096), 24)) {
    cases.push_back({Device::cpu, cases.size() % 2 == 0 ? f32 : f64, length});
  }
  cases.push_back({Device::cpu, f64, 14000});
  for (LengthCase& one : drawn_cases(Device::cpu, with_sample({31, 257, 4099, 37 * 512}, all_lengths(513, 1024), 14))) {
    if (!contains(cases, one.length, &LengthCase::length)) cases.push_back(std::move(one));
  }
  return cases;
}

// What `reference_dft` gives for a `lines_problem`, in O(log n) for each point.
Field transform_lines(const Problem& problem, LineKind kind, Direction direction, const Field& source) {
  const bool forward = direction == Direction::forward;
  const bool to_real = kind == LineKind::real && !forward;
  const int axis = kind == LineKind::strided ? 0 : 1;
  const Index length = problem.shape[axis];
  const Index lines = problem.shape[1 - axis];
  Field target(1, source_shape(problem, forward ? Direction::backward : Direction::forward));
  for (Index number = 0; number < lines; ++number) {
    const auto offset = [&](const Field& field, Index k) {
      return axis == 0 ? k * lines + number : number * field.shape[1] + k;
    };
    PreciseLine line(length);
    for (Index k = 0; k < length; ++k) {
      line[k] = k < source.shape[axis] ? source.values[offset(source, k)] : std::conj(line[length - k]);
    }
    line = precise_dft(line, direction);
    for (Index k = 0; k < target.shape[axis]; ++k) {
      target.values[offset(target, k)] = (to_real ? line[k].real() : line[k]) / (forward ? 1.0L : length);
    }
  }
  return target;
}

void expect_lines_right(const Context& context, Plan& plan, const Problem& problem, LineKind kind,
                        Direction direction) {
  SCOPED_TRACE(fmt::format("{}, {}, with {}", summary(problem), name_of(direction), plan.choices()));
  const Layouts from = source_layouts(context, plan, direction);
  const Layouts to = target_layouts(context, plan, direction);
  const Field field = random_source(problem, direction, 1);
  GuardedArray source(context, {from.front().bytes()});
  GuardedArray target(context, {to.front().bytes()});
  source.scatter(field, from);
  const Arguments arguments{source.data(), target.data()};
  plan.execute(direction, {&arguments, 1});
  expect_close(target.gather(to, 1), transform_lines(problem, kind, direction, field), to);
  EXPECT_TRUE(target.guards_are_intact());
}

class Lengths : public testing::TestWithParam<LengthCase> {
 protected:
  void SetUp() override { skip_without(GetParam().device); }
};

TEST_P(Lengths, AreWithinTheBound) {
  const LengthCase& one = GetParam();
  const Context context = local_context(one.device, 1);
  const Machine& machine = machine_of(context);
  // Even, for tiles with vectors; and never a multiple of 4, so that the last tile is partly empty.
  const Index lines = 4 * std::max<Index>(1, 2048 / one.length) + 2;
  const bool is_whole = fits_block({.length = one.length}, one.precision, machine.gpu);
  for (LineKind kind : one.kinds) {
    // A thin array, with the tiles that a large one gets.
    const Problem large = lines_problem(kind, one.length, kManyLines, one.precision);
    const Choices choices =
        is_whole ? Choices{.tiles = make_blueprint(large, machine, kWholeAxes).choices.tiles} : Choices{};
    const Problem problem = lines_problem(kind, one.length, lines, one.precision);
    Plan plan(context, problem, {.choices = to_json(choices)});
    EXPECT_FALSE(contains(blueprint_of(plan).choices.engines, Engine::cufft));
    for (Direction direction : kDirections) expect_lines_right(context, plan, problem, kind, direction);
  }
}

INSTANTIATE_TEST_SUITE_P(Short, Lengths, testing::ValuesIn(short_cases()), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Long, Lengths, testing::ValuesIn(long_cases()), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Other, Lengths, testing::ValuesIn(other_cases()), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Sampled, Lengths, testing::ValuesIn(sampled_cases()), testing::PrintToStringParamName());

}  // namespace
}  // namespace wefft::test
