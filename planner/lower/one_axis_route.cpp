#include "planner/lower/one_axis_route.hpp"

#include <fmt/core.h>

#include "planner/lower/folding.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/pipeline_outline.hpp"

namespace wefft {
namespace {

// Each axis has a phase of its own even on one rank, since the twiddle comes between them.
Itinerary in_four_steps(const Problem& problem, Fold fold, int ranks) {
  const Distribution rows = grid_distribution({ranks}, 3);
  const Distribution columns = grid_distribution({1, ranks}, 3);
  return {folded(problem, fold),
          {{rows, {}}, {columns, {1}}, {rows, {2}}, {columns, {}}},
          {fmt::format("the axis is folded into {} rows of {} points, which are axes 0 and 1 of the steps", fold.rows,
                       fold.columns)}};
}

// A plain plan makes a pipeline's fields, so the two must have the same layouts.
Problem in_ranges_of(Problem pipeline, Fold fold, int ranks) {
  for (Direction reader : {Direction::forward, Direction::backward}) {
    const DistributedArray array = folded_array(pipeline, folded(pipeline, fold), ranks, reader);
    Storage& storage = reader == Direction::forward ? pipeline.input : pipeline.output;
    for (int rank = 0; rank < ranks; ++rank) {
      Block& block = storage.blocks.emplace_back();
      block.box = without_batch(range_of(pipeline, array, reader, rank).box);
      // With a stride of its own, a real line is not padded in place.
      if (!storage.interleaved) block.strides = {1};
    }
  }
  pipeline.output_distribution = OutputDistribution::transposed;
  return pipeline;
}

Itinerary in_whole_lines(const Problem& problem, const std::string& reason, int ranks) {
  Itinerary itinerary{transform_of(problem), {}};
  itinerary.phases = route(itinerary.transform, {ranks});
  std::vector<Phase>& phases = itinerary.phases;
  if (phases.size() == 1 || phases[1].dims.empty()) return itinerary;
  // An operator needs all fields of a member on one rank, and a list of boxes has the whole batch.
  const bool splits_batch =
      problem.pipeline.empty() && !phases.front().distribution.partition && !phases.back().distribution.partition;
  if (splits_batch) phases[1].distribution = {GridSide{ranks, 1}, GridSide{}};
  itinerary.notes.push_back(fmt::format("{}, so {}", reason,
                                        splits_batch && problem.batch > 1
                                            ? "each member of the batch is transformed on one rank"
                                            : "one rank transforms the whole array"));
  return itinerary;
}

}  // namespace

Itinerary one_axis_itinerary(const Problem& problem, const Machine& machine, const std::vector<Engine>& engines) {
  const int ranks = machine.ranks;
  const auto [fold, obstacle] = folding_of(problem, machine, engines);
  Itinerary itinerary = !fold ? in_whole_lines(problem, obstacle, ranks)
                        : problem.pipeline.empty()
                            ? in_four_steps(problem, *fold, ranks)
                            : in_whole_lines(ranks == 1 ? problem : in_ranges_of(problem, *fold, ranks),
                                             "a pipeline is not folded", ranks);
  const Kind kind = axis_kinds(problem).front();
  if (ranks > 1 && problem.batch >= ranks && kind != Kind::none) {
    itinerary.notes.push_back(
        fmt::format("each line is spread over the ranks. With the batch as an axis, as in the shape {}x{} with the "
                    "kinds none,{}, each rank has whole lines and nothing is exchanged",
                    problem.batch, problem.shape.front(), name_of(kind)));
  }
  return itinerary;
}

}  // namespace wefft
