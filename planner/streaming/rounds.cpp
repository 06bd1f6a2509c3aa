#include "planner/streaming/rounds.hpp"

#include <algorithm>

#include "planner/problem/pipeline_outline.hpp"
#include "planner/problem/storage.hpp"

namespace wefft {
namespace {

Numbers numbers_of(const Problem& problem, Element element) {
  return problem.element_bytes != 0 ? Numbers::automatic : element.is_complex ? Numbers::complex : Numbers::real;
}

// Consecutive stages that work on one group of axes.
struct StageRun {
  int group = 0;
  Space space = Space::real;
  std::vector<PipelineStage> stages = {};

  int transforms() const {
    return static_cast<int>(
        std::ranges::count_if(stages, [](const auto& one) { return std::holds_alternative<Direction>(one); }));
  }
};

std::vector<StageRun> stage_runs(const Problem& problem, int groups, Direction direction) {
  std::vector<StageRun> runs;
  Space space = space_read_by(problem, direction);
  for (const PipelineStage& stage :
       problem.pipeline.empty() ? std::vector<PipelineStage>{direction} : problem.pipeline) {
    // A transform visits every group. An operator stays in the one where the last ended, and the next will begin.
    const bool transforms = std::holds_alternative<Direction>(stage);
    for (int turn = 0; turn < (transforms ? groups : 1); ++turn) {
      const int group = space == Space::real ? turn : groups - 1 - turn;
      if (runs.empty() || runs.back().group != group) runs.push_back({group, space});
      runs.back().stages.push_back(stage);
    }
    if (transforms) space = space == Space::real ? Space::spectral : Space::real;
  }
  return runs;
}

class RoundMaker {
 public:
  RoundMaker(const Problem& whole, const Grouping& grouping)
      : whole_(whole),
        problem_(grouping.problem),
        dimensions_(problem_),
        groups_(grouping.groups),
        fold_(grouping.fold) {}

  // `from` is the run's source. If the run changes the space, its result has `final_order`.
  Round round(const StageRun& run, const DistributedArray& from, const Order& final_order) const {
    const std::vector<int> own = run.transforms() > 0 ? groups_[run.group] : std::vector<int>{};
    const int groups_done = run.transforms() == 0 && run.space == Space::spectral ? count(groups_) : run.group;
    Round round{.problem = problem_,
                .slice_of = {whole_, fold_, from.order},
                .from = from.dense(from.distribution, from.order)};
    if (!problem_.sphere) restrict_to(own, groups_done, round.problem);
    std::erase_if(round.slice_of.sliced_dims, [&](int dim) { return needs_whole(run, own, dim); });
    set_stages(run, round);

    const bool turns = run.transforms() % 2 == 1;
    const bool ends_real = (run.space == Space::real) != turns;
    const Order& order = turns ? final_order : from.order;
    // Between a transform and its inverse, only the caller's fields have an order.
    const Order inner = order_of(run.space == Space::real ? problem_.output : problem_.input, count(problem_.shape));
    const Order& other = turns ? order : inner;
    round.problem.input = storage_in(run.space == Space::real ? from.order : other);
    round.problem.output = problem_.sphere ? Storage{.interleaved = problem_.output.interleaved}
                                           : storage_in(run.space == Space::real ? other : from.order);
    const Dimensions sides(round.problem);
    round.to = {ends_real ? sides.input_element : sides.output_element, ends_real ? sides.real_space : sides.spectrum,
                from.distribution, order};
    if (!round.problem.pipeline.empty()) round.to.shape.front() *= outline_of(round.problem).target_fields;
    return round;
  }

 private:
  // The other axes keep the lengths that the first `groups_done` groups leave them.
  void restrict_to(const std::vector<int>& own, int groups_done, Problem& part) const {
    std::vector<int> done;
    for (int group = 0; group < groups_done; ++group) std::ranges::copy(groups_[group], std::back_inserter(done));
    const bool is_halved = dimensions_.real_dim && contains(done, *dimensions_.real_dim);
    part.numbers = numbers_of(problem_, is_halved ? dimensions_.output_element : dimensions_.input_element);
    part.kind = axis_kinds(problem_);
    part.pad = {};
    part.padded_shape.assign(dimensions_.lengths.begin() + 1, dimensions_.lengths.end());
    for (int dim = 1; dim < count(dimensions_.kinds); ++dim) {
      if (contains(own, dim)) continue;
      part.kind.list[dim - 1] = Kind::none;
      part.shape[dim - 1] = part.padded_shape[dim - 1] =
          (contains(done, dim) ? dimensions_.spectrum : dimensions_.real_space)[dim];
    }
  }

  bool needs_whole(const StageRun& run, const std::vector<int>& own, int dim) const {
    const auto spans_it = [&](const PipelineStage& stage) {
      const auto* user = std::get_if<Operator>(&stage);
      return user != nullptr &&
             (dim == 0 ? contains(user->ports, Role::batch_sum, &Port::role) : user->line_axis == dim - 1);
    };
    return contains(own, dim) || (dim > 0 && problem_.sphere) || std::ranges::any_of(run.stages, spans_it);
  }

  void set_stages(const StageRun& run, Round& round) const {
    round.problem.in_place = false;
    round.problem.overwrite_source = true;
    round.problem.pipeline = run.stages;
    // A twiddle must be told where its slice lies, which takes a pipeline's ports.
    if (problem_.pipeline.empty() && !fold_) {
      round.direction = std::get<Direction>(run.stages.front());
      round.problem.pipeline.clear();
    }
    // Without operators, nothing else would say how many fields there are.
    if (count(run.stages) == run.transforms()) round.problem.batch = round.from.shape.front();
  }

  const Problem& whole_;
  const Problem& problem_;
  Dimensions dimensions_;
  const std::vector<std::vector<int>>& groups_;
  std::optional<Fold> fold_;
};

// The problem of a real line has a third axis of one point, whose transform makes the numbers complex. Its spectrum is
// whole, so it is never in place. A table along the line is a field of the fold.
Grouping folded_grouping(const Problem& line, Fold fold) {
  Grouping grouping{fold.problem_of(line), {{Fold::kRowDim}, {Fold::kColumnDim}}, fold};
  Problem& folded = grouping.problem;
  if (fold.is_real) {
    folded.shape.push_back(1);
    folded.kind = {c2c, c2c, r2c};
    folded.input.order = {2, 0, 1};
    folded.in_place = false;
    grouping.groups.front() = {3, Fold::kRowDim};
  }
  folded.pipeline = line.pipeline;
  for (PipelineStage& stage : folded.pipeline) {
    if (!std::holds_alternative<Operator>(stage)) continue;
    for (Port& port : std::get<Operator>(stage).ports) port.role = port.role == Role::table ? Role::field : port.role;
  }
  return grouping;
}

std::optional<Fold> streaming_fold(const Problem& problem) {
  const Dimensions dimensions(problem);
  const Kind kind = dimensions.kinds.back();
  const auto is_operator = [](const PipelineStage& stage) { return std::holds_alternative<Operator>(stage); };
  const bool transforms = problem.pipeline.empty() || !std::ranges::all_of(problem.pipeline, is_operator);
  if (count(problem.shape) > 1 || !transforms || (kind != c2c && kind != r2c) ||
      dimensions.lengths.back() != problem.shape.front())
    return {};
  const Fold fold = squarest_fold(problem.shape.front(), kind == r2c);
  // With fewer columns, half of them would be all.
  return fold.rows > 1 && fold.columns >= 3 ? std::optional(fold) : std::nullopt;
}

}  // namespace

Extents Round::extents() const {
  Extents all = problem.shape;
  all.insert(all.begin(), problem.batch);
  return all;
}

Problem Round::problem_of(const Extents& slice) const {
  Problem part = problem;
  for (int dim : sliced_dims()) {
    (dim == 0 ? part.batch : part.shape[dim - 1]) = slice[dim];
    if (dim > 0 && !part.padded_shape.empty()) part.padded_shape[dim - 1] = slice[dim];
  }
  return part;
}

std::vector<Grouping> groupings_of(const Problem& problem) {
  Order dims = axis_sequence(problem);
  std::ranges::reverse(dims);
  std::erase_if(dims, [kinds = axis_kinds(problem)](int dim) { return kinds[dim - 1] == Kind::none; });
  if (dims.empty() || problem.sphere) return {{problem, {dims}}};
  std::vector<Grouping> all;
  for (unsigned cuts = 0; cuts < 1U << (dims.size() - 1); ++cuts) {
    auto& groups = all.emplace_back(Grouping{problem, std::vector<std::vector<int>>(1)}).groups;
    for (int place = 0; place < count(dims); ++place) {
      groups.back().push_back(dims[place]);
      if ((cuts >> place & 1) != 0) groups.emplace_back();
    }
  }
  std::ranges::stable_sort(all, {}, [](const Grouping& grouping) { return grouping.groups.size(); });
  if (const std::optional<Fold> fold = streaming_fold(problem)) all.push_back(folded_grouping(problem, *fold));
  return all;
}

std::vector<Round> rounds_of(const Problem& whole, const Grouping& grouping, const Schedule& streamed) {
  const RoundMaker maker(whole, grouping);
  const DistributedArray& target = streamed.target();
  std::vector<Round> rounds;
  for (const StageRun& run : stage_runs(grouping.problem, count(grouping.groups), streamed.direction))
    rounds.push_back(maker.round(run, rounds.empty() ? streamed.source() : rounds.back().to, target.order));
  rounds.back().to = target.dense(target.distribution, target.order);
  return rounds;
}

Round copying_round(const Problem& problem, const DistributedArray& array) {
  const DistributedArray dense = array.dense(array.distribution, array.order);
  return {.problem = {.shape = {array.shape.begin() + 1, array.shape.end()},
                      .kind = Kind::none,
                      .precision = problem.precision,
                      .batch = array.shape.front(),
                      .input = storage_in(array.order),
                      .output = storage_in(array.order),
                      .numbers = numbers_of(problem, array.element),
                      .element_bytes = problem.element_bytes},
          .slice_of = {.whole = problem, .sliced_dims = array.order},
          .from = dense,
          .to = dense};
}

}  // namespace wefft
