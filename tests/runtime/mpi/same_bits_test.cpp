// With the same engine and radices, no transport and no number of chunks changes a bit of the result.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "planner/problem/choices_json.hpp"
#include "planner/problem/machine_json.hpp"
#include "planner/problem/names.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/runtime/mpi/transports.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft::test {
namespace {

// By direction.
using BlockPair = std::array<Bytes, 2>;

template <class Real>
Bytes random_reals(std::size_t bytes, Random& random) {
  Bytes block(bytes);
  for (std::byte *at = block.data(), *end = at + bytes; at < end; at += sizeof(Real)) {
    const auto value = static_cast<Real>(random.signed_fraction());
    std::memcpy(at, &value, sizeof value);
  }
  return block;
}

template <class Real>
testing::AssertionResult have_same_bits(const Bytes& actual, const Bytes& expected) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the blocks have different sizes";
  if (actual.empty() || std::memcmp(actual.data(), expected.data(), actual.size()) == 0) {
    return testing::AssertionSuccess();
  }
  const auto* ours = reinterpret_cast<const Real*>(actual.data());
  const auto* theirs = reinterpret_cast<const Real*>(expected.data());
  const std::size_t size = actual.size() / sizeof(Real);
  std::size_t different = 0;
  std::size_t not_numbers = 0;
  std::size_t first = 0;
  Real worst = 0;
  Real largest = 0;
  for (std::size_t index = 0; index < size; ++index) {
    largest = std::fmax(largest, std::abs(theirs[index]));
    using Bits = std::array<std::byte, sizeof(Real)>;
    if (std::bit_cast<Bits>(ours[index]) == std::bit_cast<Bits>(theirs[index])) continue;
    if (different++ == 0) first = index;
    if (std::isnan(ours[index] - theirs[index])) ++not_numbers;
    worst = std::fmax(worst, std::abs(ours[index] - theirs[index]));
  }
  return testing::AssertionFailure() << fmt::format(
             "{} of {} numbers differ, from number {} on, by up to {:.2g} of the largest; {} are NaN", different, size,
             first, worst / largest, not_numbers);
}

BlockPair results_of(const Context& context, Plan& plan, const BlockPair& sources) {
  BlockPair results;
  for (int side = 0; side < 2; ++side) {
    Array<std::byte> source(detail::Blocks(context, {sources[side].size()}));
    source.copy_from_host(sources[side]);
    GuardedArray target(context, {sources[1 - side].size()});
    plan.execute(kDirections[side], std::array{Arguments{source.data(), target.data()}});
    results[side] = std::move(target.contents().front());
    EXPECT_TRUE(target.guards_are_intact());
  }
  return results;
}

class SameBits : public MpiTest {
 protected:
  struct Way {
    std::string machine;
    Transport transport;
  };

  static bool takes_device_pointers(const Context& context) {
    return parse_machine(context.machine()).gpu_aware_mpi.value();
  }

  static std::vector<Way> ways(const std::string& nodes) {
    std::vector<Way> all{
        {"", Transport::peer}, {with_staging(""), Transport::mpi}, {with_staging(nodes), Transport::peer_and_mpi}};
    if (takes_device_pointers(world())) all.insert(all.end(), {{"", Transport::mpi}, {nodes, Transport::peer_and_mpi}});
    if (has_nccl()) all.insert(all.end(), {{"", Transport::nccl}, {nodes, Transport::peer_and_nccl}});
    return all;
  }

  // The planner keeps its own tiles wherever they have the model's radices.
  static Choices choices_like(const Choices& model, const Problem& problem, const Way& way, int chunks) {
    Choices choices{.grid = model.grid, .transport = way.transport, .engines = model.engines, .chunks = chunks};
    choices.factors = model.factors;
    for (const char* direction : {"forward", "backward"}) choices.factors.try_emplace(direction);
    const Choices own = make_blueprint(problem, detail::Access::state(world(way.machine))->machine, choices).choices;
    for (auto [name, tile] : model.tiles) {
      if (own.tiles.at(name).radices == tile.radices) continue;
      // Another layout may have no vectors.
      tile.lines /= std::exchange(tile.vector_width, 1);
      choices.tiles[name] = tile;
    }
    return choices;
  }

  // Returns the plan that the others were compared with.
  static Plan compare_all_ways(const Problem& problem, const std::string& nodes) {
    Plan model(world(), problem, options(Transport::peer));
    const Choices model_choices = parse_choices(model.choices());
    const auto fill = problem.precision == f64 ? random_reals<double> : random_reals<float>;
    const auto compare = problem.precision == f64 ? have_same_bits<double> : have_same_bits<float>;
    Random random(rank());
    const BlockPair sources{fill(model.input_layout().bytes(), random), fill(model.output_layout().bytes(), random)};
    const BlockPair expected = results_of(world(), model, sources);

    for (const Way& way : ways(nodes)) {
      for (int chunks : {1, 3}) {
        if (way.transport == Transport::peer && chunks == 1) continue;
        const Context& context = world(way.machine);
        SCOPED_TRACE(fmt::format("{} in {} chunk(s) on {}, against peer in one; {}", name_of(way.transport), chunks,
                                 context.machine(), describe(problem)));
        Plan plan(context, problem, {.choices = to_json(choices_like(model_choices, problem, way, chunks))});
        expect_transport(plan, way.transport);
        // Stores into peers are cut only where the model's factors allow it.
        const bool has_chunks = traffic_of(plan).has_chunks;
        EXPECT_TRUE(has_chunks == (chunks > 1) || way.transport == Transport::peer);
        for (const auto& [name, tile] : parse_choices(plan.choices()).tiles) {
          EXPECT_EQ(tile.radices, model_choices.tiles.at(name).radices) << "in the tile " << name;
        }
        const BlockPair results = results_of(context, plan, sources);
        for (int side = 0; side < 2; ++side) {
          EXPECT_TRUE(compare(results[side], expected[side])) << "going " << name_of(kDirections[side]);
        }
      }
    }
    return model;
  }

  static void expect_same_and_right(const Problem& problem, const std::string& nodes) {
    Plan model = compare_all_ways(problem, nodes);
    expect_right(world(), model, problem);
  }
};
constexpr Backend kEachFixedEngine[] = {{Device::cpu, Engine::generated},
                                        {Device::cpu, Engine::cufft},
                                        {Device::gpu, Engine::generated},
                                        {Device::gpu, Engine::cufft}};
WEFFT_TEST_ON(kEachFixedEngine, SameBits);

TEST_P(SameBits, EvenComplexPencils) {
  expect_same_and_right({.shape = {24, 24, 16}, .decomposition = pencil}, even_nodes(ranks()));
}

TEST_P(SameBits, UnevenRealPencils) {
  expect_same_and_right({.shape = {13, 11, 20}, .kind = r2c, .decomposition = pencil}, uneven_nodes(ranks()));
}

TEST_P(SameBits, UnevenComplexSlabs) { expect_same_and_right(uneven_slabs(ranks()), even_nodes(ranks())); }

TEST_P(SameBits, EvenRealSlabs) {
  expect_same_and_right({.shape = {24, 24, 8}, .kind = r2c, .precision = f32, .batch = 2, .decomposition = slab},
                        uneven_nodes(ranks()));
}

// On a GPU, a message has more segments than are in flight at once, and the last is short. It is too large for the
// reference.
TEST_P(SameBits, LargeMessages) {
  if (!on_gpu() && ranks() > 2) GTEST_SKIP() << "the CPU takes too long";
  const Index side = on_gpu() ? 48 : 24;
  compare_all_ways({.shape = {side * ranks(), side * ranks(), 256}, .decomposition = slab}, even_nodes(ranks()));
}

}  // namespace
}  // namespace wefft::test
