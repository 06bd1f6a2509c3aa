#include "bench/harness/halo_rows.hpp"

#include <algorithm>

#include "bench/harness/filter.hpp"
#include "bench/harness/measure.hpp"
#include "planner/model/cost.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/names.hpp"
#include "runtime/measure/timer.hpp"

namespace wefft::bench {
namespace {

using detail::Access;

Index ghost_bytes(const std::vector<Program>& programs) {
  Index bytes = 0;
  for (const Program& program : programs) {
    for (const Box& reach : program.halo->reaches) {
      bytes += (volume(reach) - volume(program.halo->cells.box)) * program.values.front().element.bytes();
    }
  }
  return bytes;
}

// `row` has the times of the steps, which are those of all ranks together.
void compare_with_copy(const Context& context, const std::vector<Program>& programs, Row& row) {
  const Program& first = programs.front();
  const Index copied_bytes = ghost_bytes(programs);
  if (copied_bytes == 0) return;
  row.pass_ms = time_pass(context, copied_bytes);
  const double copy_rate = 2 * static_cast<double>(copied_bytes) / *row.pass_ms;
  for (int step = 0; step < count(first.steps); ++step) {
    if (first.steps[step].is_exchange()) continue;
    Index bytes = 0;
    for (const Program& program : programs) bytes += cost_of(program, program.steps[step]).memory_bytes;
    row.figures[row.steps[step].label + "_share_of_copy"] = static_cast<double>(bytes) / row.steps[step].ms / copy_rate;
  }
}

struct HaloCase {
  std::string name;
  Problem problem;
};

std::vector<HaloCase> halo_cases() {
  std::vector<HaloCase> cases;
  for (const auto& [precision, width] : {std::pair{f64, 8}, {f32, 16}, {f64, 4}, {f64, 1}}) {
    cases.push_back({fmt::format("halo of {}, 512^3 real {} on 2x2x2", width, name_of(precision)),
                     {.shape = {512, 512, 512},
                      .precision = precision,
                      .decomposition = {2, 2, 2},
                      .input = {.ghosts = {width}},
                      .numbers = Numbers::real,
                      .halo = Halo{}}});
  }
  // The spinors of lattice QCD.
  cases.push_back({"halo of 1, faces, 48^4 x 12 f32 on 2x2x2x2",
                   {.shape = {48, 48, 48, 48},
                    .precision = f32,
                    .batch = 12,
                    .decomposition = {2, 2, 2, 2},
                    .input = {.interleaved = true, .ghosts = {1}},
                    .halo = Halo{.corners = false}}});
  return cases;
}

}  // namespace

Row measure_halo(const Context& context, Plan& plan, Direction direction, const std::string& name) {
  detail::PlanState& state = *Access::state(plan);
  PlanArrays arrays(plan);
  Row row{.name = name,
          .transport = std::string(name_of(state.blueprint.choices.transport)),
          .error = arrays.error_of(direction),
          .tolerance = error_bound(plan.problem())};
  row.ms = time_ms(context, [&](Stream stream) { plan.execute(direction, arrays.arguments(direction, stream)); });
  add_steps(arrays, direction, row);
  const std::vector<Program>& programs = state.half(direction).programs;
  if (programs.front().shares_graph) compare_with_copy(context, programs, row);
  return row;
}

void run_halo_rows(const Context& context, const std::string& filter, const std::function<void(Row)>& add) {
  for (const auto& [name, problem] : halo_cases()) {
    const std::vector<int>& grid = problem.decomposition.grid;
    // Copies stand in for a link: they take the kernels that pack and unpack messages.
    for (const auto& [transport, direction] : {std::pair{Transport::peer, Direction::forward},
                                               {Transport::peer, Direction::backward},
                                               {Transport::copy, Direction::forward}}) {
      const std::string title = fmt::format("{}, {}, {}", name, name_of(transport), name_of(direction));
      if (!passes_filter(title, filter)) continue;
      const Context ranks = Context::local(std::vector(product({grid.begin(), grid.end()}), context.gpu()));
      Plan plan(ranks, problem, {.transport = transport, .effort = Effort::estimate});
      add(measure_halo(ranks, plan, direction, title));
    }
  }
}

}  // namespace wefft::bench
