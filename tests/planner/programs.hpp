// Shorthand for planning a problem and looking at every rank's program.
#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <vector>

#include "codegen/kernel_source.hpp"
#include "planner/planner.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/validate.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/random_problem.hpp"

namespace wefft {

inline std::ostream& operator<<(std::ostream& out, const Box& box) {
  return out << shape_text(box.extent) << " at " << shape_text(box.lower);
}

}  // namespace wefft

namespace wefft::test {

using Programs = std::vector<Program>;

inline constexpr Direction kBothWays[] = {Direction::forward, Direction::backward};

/// Who drives the ranks, and how many of them share a node and are peers.
struct Setting {
  Ranks driven_as = Ranks::local;
  int ranks_per_node = kMostRanks;

  Machine machine(int ranks) const {
    const Groups nodes = Groups::of_size(ranks_per_node);
    return {.ranks = ranks, .driven_as = driven_as, .nodes = nodes, .peers = nodes};
  }
};
inline constexpr Setting kOverNccl{Ranks::gpu_processes, 1};
/// The settings use peer stores in one process, copies, NCCL, MPI, and peer stores between processes.
inline constexpr Setting kEachSetting[] = {
    {}, {Ranks::local, 1}, kOverNccl, {Ranks::cpu_processes, 1}, {Ranks::gpu_processes}};

inline Choices using_engine(Engine engine) { return with_options({}, engine, Transport::automatic); }

inline Programs all_programs(const Blueprint& blueprint, Direction direction = Direction::forward) {
  Programs programs(blueprint.machine.ranks);
  for (int rank = 0; rank < count(programs); ++rank) programs[rank] = make_program(blueprint, direction, rank);
  return programs;
}

/// Lists the source, and then the array that each node leaves.
inline std::vector<DistributedArray> arrays_of(const Schedule& schedule) {
  std::vector<DistributedArray> arrays{schedule.source()};
  for (int node = 0; node < count(schedule.nodes); ++node) arrays.push_back(schedule.output(node));
  return arrays;
}

/// These leave out the batch.
inline Box source_box(const Program& program) { return without_batch(program.values.front().box); }
inline Box result_box(const Program& program) { return without_batch(program.values[program.result].box); }

/// Calls `visit(body)` for each sweep of each kernel, and with the transforms of each library step, in the first chunk.
template <class Visit>
void for_each_body(const Program& program, const Visit& visit) {
  for (const Step& step : program.steps) {
    if (step.chunk > 0) continue;
    if (const auto* kernel = std::get_if<KernelStep>(&step.work)) {
      for (const Sweep& sweep : kernel->sweeps) visit(sweep.body);
    } else if (const auto* library = std::get_if<LibraryStep>(&step.work)) {
      visit(Body(library->transforms.begin(), library->transforms.end()));
    }
  }
}

/// The product of all the program's scalings.
inline double scale_of(const Program& program) {
  double factor = 1;
  for_each_body(program, [&](const Body& body) {
    if (const auto* scale = find_node<Scale>(body)) factor *= scale->factor;
  });
  return factor;
}

inline void expect_no_empty_message(const Program& program) {
  for (const Step& step : program.steps) {
    const auto* exchange = std::get_if<ExchangeStep>(&step.work);
    if (exchange == nullptr) continue;
    for (const Message& send : exchange->sends) EXPECT_GT(volume(send.piece.box), 0);
    for (const Message& receive : exchange->receives) EXPECT_GT(volume(receive.piece.box), 0);
  }
}

inline void expect_same_kernels(const Program& first, const Program& other) {
  for (int step = 0; step < count(first.steps); ++step) {
    EXPECT_EQ(generate_kernel(other.steps[step]).text, generate_kernel(first.steps[step]).text)
        << "rank " << other.rank;
  }
}

}  // namespace wefft::test
