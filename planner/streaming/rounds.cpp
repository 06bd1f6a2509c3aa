#include "planner/streaming/rounds.hpp"

#include <algorithm>

#include "planner/lower/route.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/problem/storage.hpp"
#include "planner/streaming/moved_operators.hpp"

namespace wefft {
namespace {

Storage storage_in(const Order& order) {
  Storage storage{.interleaved = order.back() == 0};
  for (int dim : order) {
    if (dim > 0) storage.order.axes.push_back(dim - 1);
  }
  return storage;
}

Numbers numbers_of(const Problem& problem, Element element) {
  return problem.element_bytes != 0 ? Numbers::automatic : element.is_complex ? Numbers::complex : Numbers::real;
}

bool has(const std::vector<int>& dims, int dim) { return std::ranges::count(dims, dim) > 0; }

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

class RoundMaker {
 public:
  RoundMaker(const Problem& problem, const AxisGroups& groups, std::optional<Fold> fold)
      : problem_(problem), dimensions_(problem), groups_(groups), fold_(fold) {}

  std::vector<StageRun> runs(Direction direction) && {
    Space space = problem_.pipeline.empty() ? space_read_by(problem_, direction) : source_space(problem_);
    int fields = source_fields(problem_);
    for (const PipelineStage& stage :
         problem_.pipeline.empty() ? std::vector<PipelineStage>{direction} : problem_.pipeline) {
      if (const auto* user = std::get_if<Operator>(&stage)) {
        add(space == Space::real ? 0 : count(groups_) - 1, space, stage);
        fields = user->outputs;
      } else {
        add_transform(std::get<Direction>(stage), fields);
        space = space == Space::real ? Space::spectral : Space::real;
      }
    }
    return std::move(runs_);
  }

  // `from` is the run's source. If the run changes the space, its result has `final_order`.
  Round round(const StageRun& run, const DistributedArray& from, const Order& final_order) const {
    const std::vector<int> own = run.transforms() > 0 ? groups_[run.group] : std::vector<int>{};
    const int groups_done = run.transforms() == 0 && run.space == Space::spectral ? count(groups_) : run.group;
    Round round{.problem = problem_, .from = from.dense(from.distribution, from.order)};
    if (!problem_.sphere) restrict_to(own, groups_done, round.problem);
    round.cut_dims = from.order;
    std::erase_if(round.cut_dims, [&](int dim) { return needs_whole(run, own, dim); });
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
  void add(int group, Space space, const PipelineStage& stage) {
    if (runs_.empty() || runs_.back().group != group) runs_.push_back({group, space});
    runs_.back().stages.push_back(stage);
  }

  void add_transform(Direction direction, int fields) {
    const bool forward = direction == Direction::forward;
    const auto add_own = [&](int group, Operator own) {
      own.inputs = own.outputs = fields;
      add(group, Space::spectral, own);
    };
    const bool is_real = dimensions_.real_dim.has_value();
    if (fold_ && is_real && !forward) add_own(1, mirror_weights(*fold_));
    for (int turn = 0; turn < count(groups_); ++turn) {
      const int group = forward ? turn : count(groups_) - 1 - turn;
      if (fold_ && group == 0 && !forward) add_own(0, four_step_twiddle(*fold_, direction, is_real));
      add(group, forward ? Space::real : Space::spectral, direction);
      if (fold_ && group == 0 && forward) add_own(0, four_step_twiddle(*fold_, direction, is_real));
    }
  }

  // The other axes keep the lengths that the first `groups_done` groups leave them.
  void restrict_to(const std::vector<int>& own, int groups_done, Problem& part) const {
    std::vector<int> done;
    for (int group = 0; group < groups_done; ++group) std::ranges::copy(groups_[group], std::back_inserter(done));
    const bool is_halved = dimensions_.real_dim && has(done, *dimensions_.real_dim);
    part.numbers = numbers_of(problem_, is_halved ? dimensions_.output_element : dimensions_.input_element);
    part.kind = axis_kinds(problem_);
    part.pad = {};
    part.padded_shape.assign(dimensions_.lengths.begin() + 1, dimensions_.lengths.end());
    for (int dim = 1; dim < count(dimensions_.kinds); ++dim) {
      if (has(own, dim)) continue;
      part.kind.list[dim - 1] = Kind::none;
      part.shape[dim - 1] = part.padded_shape[dim - 1] =
          (has(done, dim) ? dimensions_.spectrum : dimensions_.real_space)[dim];
    }
  }

  bool needs_whole(const StageRun& run, const std::vector<int>& own, int dim) const {
    const auto spans_it = [&](const PipelineStage& stage) {
      const auto* user = std::get_if<Operator>(&stage);
      return user != nullptr && (dim == 0 ? std::ranges::count(user->ports, Role::batch_sum, &Port::role) > 0
                                          : user->line_axis == dim - 1);
    };
    return has(own, dim) || (dim > 0 && problem_.sphere) || std::ranges::any_of(run.stages, spans_it);
  }

  void set_stages(const StageRun& run, Round& round) const {
    round.problem.in_place = false;
    round.problem.overwrite_source = true;
    round.problem.pipeline.clear();
    if (problem_.pipeline.empty() && run.stages.size() == 1) {
      round.direction = std::get<Direction>(run.stages.front());
      return;
    }
    Space space = run.space;
    for (const PipelineStage& stage : run.stages) {
      if (const auto* user = std::get_if<Operator>(&stage)) {
        round.problem.pipeline.emplace_back(on_tiles(*user, problem_, space, round.cut_dims));
      } else {
        round.problem.pipeline.push_back(stage);
        space = space == Space::real ? Space::spectral : Space::real;
      }
    }
    // Without operators, nothing else would say how many fields there are.
    if (count(run.stages) == run.transforms()) round.problem.batch = round.from.shape.front();
  }

  const Problem& problem_;
  Dimensions dimensions_;
  const AxisGroups& groups_;
  std::optional<Fold> fold_;
  std::vector<StageRun> runs_;
};

}  // namespace

Extents Round::extents() const {
  Extents all = problem.shape;
  all.insert(all.begin(), problem.batch);
  return all;
}

Problem Round::problem_of(const Extents& tile) const {
  Problem part = problem;
  for (int dim : cut_dims) {
    (dim == 0 ? part.batch : part.shape[dim - 1]) = tile[dim];
    if (dim > 0 && !part.padded_shape.empty()) part.padded_shape[dim - 1] = tile[dim];
  }
  return part;
}

std::vector<AxisGroups> axis_groupings(const Problem& problem) {
  Order dims = axis_sequence(problem);
  std::ranges::reverse(dims);
  std::erase_if(dims, [kinds = axis_kinds(problem)](int dim) { return kinds[dim - 1] == Kind::none; });
  if (dims.empty() || problem.sphere) return {{dims}};
  std::vector<AxisGroups> all;
  for (unsigned cuts = 0; cuts < 1U << (dims.size() - 1); ++cuts) {
    AxisGroups& groups = all.emplace_back(1);
    for (int place = 0; place < count(dims); ++place) {
      groups.back().push_back(dims[place]);
      if ((cuts >> place & 1) != 0) groups.emplace_back();
    }
  }
  std::ranges::stable_sort(all, {}, &AxisGroups::size);
  return all;
}

std::vector<Round> rounds_of(const Problem& problem, Direction direction, const AxisGroups& groups,
                             const DistributedArray& source, const DistributedArray& target, std::optional<Fold> fold) {
  const RoundMaker maker(problem, groups, fold);
  std::vector<Round> rounds;
  for (const StageRun& run : RoundMaker(maker).runs(direction))
    rounds.push_back(maker.round(run, rounds.empty() ? source : rounds.back().to, target.order));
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
          .cut_dims = array.order,
          .from = dense,
          .to = dense};
}

}  // namespace wefft
