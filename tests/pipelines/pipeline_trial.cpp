#include "tests/pipelines/pipeline_trial.hpp"

#include "planner/lower/sphere.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::test {
namespace {

// A pipeline has several transforms, and operators that weigh some points more than others.
constexpr double kBoundsAllowed = 8;

GuardedArray guarded(const Context& context, const Layouts& layouts) {
  std::vector<std::size_t> bytes;
  for (const Layout& layout : layouts) bytes.push_back(layout.bytes());
  return {context, bytes};
}

class PipelineTrial {
 public:
  PipelineTrial(const Context& context, Plan& plan, Problem problem, std::uint64_t seed)
      : context_(context), plan_(plan), problem_(std::move(problem)), random_(seed), arguments_(context.local_ranks()) {
    if (!problem_.sphere || !problem_.sphere->wave_vectors.empty()) return;
    const Blueprint& blueprint = detail::Access::state(plan)->blueprint;
    for (int rank = 0; rank < context.size(); ++rank) {
      problem_.sphere->wave_vectors.push_back(wave_vectors_of(blueprint.problem, blueprint.choices.grid, rank));
    }
  }

  void expect_right() && {
    const Layouts sources = source_layouts(context_, plan_, Direction::forward);
    const Layouts targets = target_layouts(context_, plan_, Direction::forward);
    GuardedArray source = guarded(context_, sources);
    GuardedArray apart = guarded(context_, targets);
    GuardedArray& target = problem_.in_place ? source : apart;
    const Field input = random_field(random_, sources.front());
    source.scatter(input, sources);
    const std::vector<Bytes> source_before = source.contents();
    for (int local = 0; local < count(arguments_); ++local)
      arguments_[local] = {source.data(local), target.data(local)};
    for (const Port& port : plan_.ports()) bind(port);
    const Field expected = reference_pipeline(problem_, input, fields_);

    plan_.execute(Direction::forward, arguments_);

    expect_near(target.gather(targets, expected.batch), expected, targets);
    EXPECT_TRUE(target.guards_are_intact() && source.guards_are_intact());
    EXPECT_TRUE(problem_.in_place || problem_.overwrite_source || source.contents() == source_before);
    std::string last_field;
    for (const Port& port : plan_.ports()) {
      if (port.role == Role::field) last_field = port.name;
      if (port.role != Role::parameter) expect_right_port(port, last_field);
    }
  }

 private:
  Layouts layouts_of(const std::string& port) const {
    Layouts layouts;
    for (int local = 0; local < count(arguments_); ++local)
      layouts.push_back(plan_.layout(port, context_.first_rank() + local));
    return layouts;
  }

  void bind(const Port& port) {
    if (port.role == Role::parameter) {
      const Complex& value =
          numbers_[port.name] = {random_.signed_fraction(), port.type == PortType::complex ? 0.5 : 0};
      fields_.emplace(port.name, Field(1, {1}, value));
      for (Arguments& own : arguments_) own.ports.push_back(&value);
      return;
    }
    const Layouts layouts = layouts_of(port.name);
    GuardedArray& array = arrays_.emplace(port.name, guarded(context_, layouts)).first->second;
    if (!is_written(port.role)) {
      array.scatter(fields_.emplace(port.name, random_field(random_, layouts.front())).first->second, layouts);
    }
    for (int local = 0; local < count(arguments_); ++local) arguments_[local].ports.push_back(array.data(local));
  }

  void expect_near(const Field& actual, const Field& expected, const Layouts& layouts) const {
    for (double error : relative_errors(actual, expected, layouts)) {
      EXPECT_LE(error, kBoundsAllowed * error_bound(problem_.precision));
    }
  }

  void expect_right_port(const Port& port, const std::string& field_beside) {
    SCOPED_TRACE(port.name);
    const GuardedArray& array = arrays_.at(port.name);
    const Layouts layouts = layouts_of(port.name);
    const Field& expected = fields_.at(port.name);
    EXPECT_TRUE(array.guards_are_intact());
    if (!reduces_points(port.role)) return expect_near(array.gather(layouts, expected.batch), expected, layouts);
    const std::vector<Bytes> blocks = array.contents();
    for (int local = 0; local < count(layouts); ++local) {
      std::optional<Box> own;
      if (port.role == Role::rank_sum) own = layouts_of(field_beside)[local].box();
      Field actual = unknown_field(layouts[local], problem_.batch);
      gather_block(blocks[local], layouts[local], actual);
      expect_near(actual, summed(expected, layouts[local], own), {layouts[local]});
      EXPECT_TRUE(own || blocks[local] == blocks.front()) << "the ranks have other bits";
    }
  }

  const Context& context_;
  Plan& plan_;
  Problem problem_;
  Random random_;
  std::vector<Arguments> arguments_;
  PortFields fields_;
  std::map<std::string, Complex> numbers_;
  std::map<std::string, GuardedArray> arrays_;
};

}  // namespace

Field random_field(Random& random, const Layout& layout) {
  Field field(layout.batch(), layout.global_shape());
  const auto draw = [&] { return static_cast<float>(random.signed_fraction()); };
  for (Exact& value : field.values) value = {draw(), layout.is_complex() ? draw() : 0};
  return field;
}

Field summed(const Field& shares, const Layout& layout, const std::optional<Box>& box) {
  Field totals(layout.batch(), layout.global_shape());
  for (Index item = 0; item < count(shares.values); ++item) {
    bool counts = true;
    Index rest = item;
    for (int axis = count(shares.shape) - 1; box && axis >= 0; rest /= shares.shape[axis--]) {
      const Index index = rest % shares.shape[axis] - box->lower[axis];
      counts = counts && index >= 0 && index < box->extent[axis];
    }
    if (counts) totals.values[item / shares.points_per_member()] += shares.values[item];
  }
  return totals;
}

void expect_right_pipeline(const Context& context, Plan& plan, const Problem& problem) {
  SCOPED_TRACE(plan.describe());
  for (std::uint64_t seed : {1, 2}) PipelineTrial(context, plan, problem, seed).expect_right();
}

void expect_right_pipeline(const Context& context, const Problem& problem, const PlanOptions& options) {
  Plan plan(context, problem, options);
  expect_right_pipeline(context, plan, problem);
}

Problem round_trip(Problem problem, Space middle, const Operator& outline) {
  const Direction back = reader_of(middle);
  problem.pipeline = {opposite(back), mixing(outline, problem, middle), back};
  return problem;
}

}  // namespace wefft::test
