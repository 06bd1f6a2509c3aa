// The kernel that spoils a failed execution's results, run on the CPU for the programs of GPUs in several processes.
#include <cstring>

#include "codegen/guard_kernels.hpp"
#include "codegen/kernel_cache.hpp"
#include "runtime/backend/addresses.hpp"
#include "runtime/cpu/cpu_kernel.hpp"
#include "runtime/plan/state.hpp"
#include "tests/runtime/common.hpp"

namespace wefft::test {
namespace {

class SpoilingKernel : public testing::Test {
 protected:
  static constexpr int kRanks = 3;
  static constexpr Index kPortBytes = 4096;
  static constexpr std::byte kSet{0xff};

  // A rank's target and ports after the kernel. They start as zeros, and have as much room again behind them.
  static std::vector<Bytes> arrays_after(const Problem& problem, Direction direction, int rank, unsigned alarm) {
    const Machine machine{.ranks = kRanks, .driven_as = Ranks::gpu_processes};
    const Blueprint blueprint = make_blueprint(problem, machine);
    const std::vector<Program> programs{make_program(blueprint, direction, rank)};
    const KernelSource source = guard_sources(machine, programs[0]).at(0);
    static const LoadedCpuKernel kKernel(source, KernelCache().binaries(*make_cpu_compiler(), {source})[0]);

    std::vector<Bytes> arrays(1 + blueprint.schedules[0].ports.size(), Bytes(kPortBytes));
    arrays[0].assign(2 * programs[0].target_bytes, std::byte{});
    std::vector<Arguments> arguments{{arrays[0].data(), arrays[0].data(), nullptr}};
    for (int port = 1; port < count(arrays); ++port) arguments[0].ports.push_back(arrays[port].data());
    long long executions = 0;
    KernelLaunch launch = make_spoiling_launch(programs[0], reinterpret_cast<std::uintptr_t>(&alarm),
                                               reinterpret_cast<std::uintptr_t>(&executions));
    std::vector<std::uint64_t> words;
    Addresses{programs, {}, arguments}.resolve(0, launch.arguments, launch.tables.words.data(), words);
    std::minstd_rand order;
    kKernel.launch(launch.blocks, words.data(), order);
    EXPECT_EQ(executions, 1);
    return arrays;
  }

  // The bytes of the target that hold the points of its box.
  static Bytes box_of(const Problem& problem, Direction direction, int rank) {
    const Blueprint blueprint = make_blueprint(problem, {.ranks = kRanks});
    const Layout layout = detail::Access::layout(blueprint, opposite(direction), rank);
    const Program program = make_program(blueprint, direction, rank);
    const Index element = program.values[program.result].element.bytes();
    Bytes bytes(2 * program.target_bytes);
    for (Index point = 0; point < volume(layout.box()); ++point) {
      Index offset = layout.offset();
      for (Index axis = 0, rest = point; axis < count(layout.strides()); rest /= layout.box().extent[axis++])
        offset += rest % layout.box().extent[axis] * layout.strides()[axis];
      std::fill_n(bytes.begin() + offset * element, element, kSet);
    }
    return bytes;
  }
};

TEST_F(SpoilingKernel, SetsTheBoxAndNothingElse) {
  Problem with_ghosts = small_slabs();
  with_ghosts.input.ghosts = {1};
  for (const Problem& problem : {small_slabs(), with_ghosts, Problem{.shape = {36}, .kind = r2c, .precision = f32}}) {
    for (Direction direction : kDirections) {
      for (int rank : {0, kRanks - 1})
        EXPECT_EQ(arrays_after(problem, direction, rank, 1)[0], box_of(problem, direction, rank));
    }
  }
}

TEST_F(SpoilingKernel, LeavesAResultAloneWhileAllIsWell) {
  const Bytes target = arrays_after(small_slabs(), Direction::forward, 0, 0)[0];
  EXPECT_EQ(target, Bytes(target.size()));
}

TEST_F(SpoilingKernel, SetsTheGhostsOfAHalo) {
  Problem halo{.shape = {6, 4}};
  halo.halo = Halo{};
  halo.input.ghosts = {1};
  const Bytes cells = box_of(halo, Direction::forward, 1);
  const Bytes after = arrays_after(halo, Direction::forward, 1, 1)[0];
  for (std::size_t byte = 0; byte < cells.size() / 2; ++byte) EXPECT_EQ(after[byte], ~cells[byte]) << byte;
}

TEST_F(SpoilingKernel, SetsASumAndNoPortThatIsOnlyRead) {
  Problem problem{.shape = {6, 6}};
  problem.pipeline = {Operator{.body = "energy += weight * std::norm(in[0]);",
                               .ports = {{"weight", Role::field}, {"energy", Role::sum}}}};
  const std::vector<Bytes> arrays = arrays_after(problem, Direction::forward, 1, 1);
  EXPECT_EQ(std::ranges::count(arrays.at(1), kSet), 0);
  EXPECT_EQ(std::ranges::count(arrays.at(2), kSet), sizeof(double));
}

}  // namespace
}  // namespace wefft::test
