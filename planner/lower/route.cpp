#include "planner/lower/route.hpp"

#include <fmt/core.h>

#include "planner/lower/folding.hpp"
#include "planner/lower/sphere.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

// Each axis has a phase of its own even on one rank, since the twiddle comes between them.
Route folded_route(const Problem& line, Fold fold, int ranks) {
  const Distribution rows = grid_distribution({ranks}, 3);
  const Distribution columns = grid_distribution({1, ranks}, 3);
  const Problem folded = fold.problem_of(line.pipeline.empty() ? line : with_most_arrays(line, {}));
  Route route{folded,
              Dimensions(folded),
              {{rows, {}}, {columns, {Fold::kRowDim}}, {rows, {Fold::kColumnDim}}, {columns, {}}},
              fold,
              {fmt::format("the axis is folded into {} rows of {} points, which are axes 0 and 1 of the steps",
                           fold.rows, fold.columns)}};
  if (fold.is_real) {
    route.dimensions.spectrum.back() = fold.columns / 2 + 1;
    route.dimensions.input_element.is_complex = false;
  }
  return route;
}

Route route_of_whole_lines(const Problem& line, const std::string& reason, int ranks) {
  Route route = unfolded_route(line, {ranks});
  std::vector<Phase>& phases = route.phases;
  if (phases.size() == 1 || phases[1].dims.empty()) return route;
  // An operator needs all fields of a member on one rank, and a list of boxes has the whole batch.
  const bool splits_batch =
      line.pipeline.empty() && !phases.front().distribution.partition && !phases.back().distribution.partition;
  if (splits_batch) phases[1].distribution = {GridSide{ranks, 1}, GridSide{}};
  route.notes.push_back(fmt::format("{}, so {}", reason,
                                    splits_batch && line.batch > 1
                                        ? "each member of the batch is transformed on one rank"
                                        : "one rank transforms the whole array"));
  return route;
}

Route route_of_line(const Problem& line, const Machine& machine, const std::vector<Engine>& engines) {
  const int ranks = machine.ranks;
  const auto [fold, obstacle] = folding_of(line, machine, engines);
  Route route = fold ? folded_route(line, *fold, ranks) : route_of_whole_lines(line, obstacle, ranks);
  const Kind kind = axis_kinds(line).front();
  if (ranks > 1 && line.batch >= ranks && kind != Kind::none) {
    route.notes.push_back(
        fmt::format("each line is spread over the ranks. With the batch as an axis, as in the shape {}x{} with the "
                    "kinds none,{}, each rank has whole lines and nothing is exchanged",
                    line.batch, line.shape.front(), name_of(kind)));
  }
  return route;
}

}  // namespace

DistributedArray Route::array_read_by(Direction reader) const {
  if (reader == Direction::backward) {
    if (transform.sphere) return sphere_array(transform, phases.back());
    DistributedArray output =
        callers_array(transform.output, dimensions.output_element, dimensions.spectrum, phases.back().distribution);
    if (fold && fold->is_real) output.missing = fold->missing_modes(output.shape);
    return output;
  }
  DistributedArray input = callers_array(transform.input, dimensions.input_element.in_format(transform.input_format),
                                         dimensions.real_space, phases.front().distribution);
  const bool gives_strides =
      std::ranges::any_of(transform.input.blocks, [](const Block& block) { return !block.strides.empty(); });
  if (transform.in_place && dimensions.real_dim == input.order.back() && !input.has_gaps() && !gives_strides) {
    input.row_slack = 1;
    input.row_multiple = 2;
  }
  return input;
}

Route unfolded_route(const Problem& problem, const std::vector<int>& grid) {
  const Problem transform = transform_of(problem);
  return {transform, Dimensions(transform), phases_of(transform, grid)};
}

Route route_of(const Problem& problem, const Machine& machine, const Choices& choices) {
  if (problem.shape.size() == 1) return route_of_line(problem, machine, choices.engines);
  Route route = unfolded_route(problem, choices.grid);
  if (bypasses_decomposition(route.transform, choices.grid, route.phases))
    route.notes.emplace_back(
        "the decomposition has no effect: the input has its own boxes, and no phase needs that grid");
  return route;
}

}  // namespace wefft
