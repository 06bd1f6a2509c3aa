#include "tests/host/host_trial.hpp"

#include <regex>

#include "planner/lower/sphere.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "planner/streaming/streaming_blueprint.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

// The memory holds NaN in either precision, between guards.
class HostArray {
 public:
  HostArray(const Layout& layout, bool pinned) : size_(layout.bytes()) {
    constexpr std::byte kNan{0xff};
    pinned ? pinned_.assign(size_ + 2 * kGuard, kNan) : pageable_.assign(size_ + 2 * kGuard, kNan);
  }

  std::span<std::byte> bytes() { return whole().subspan(kGuard, size_); }
  Bytes contents() { return {whole().begin(), whole().end()}; }
  /// These bytes include the guards, and leave out the layout's points.
  Bytes gaps(const Layout& layout) {
    Bytes all = contents();
    clear_points(layout, layout.batch(), std::span(all).subspan(kGuard, size_));
    return all;
  }
  Bytes guards() {
    Bytes all = contents();
    all.erase(all.begin() + kGuard, all.end() - kGuard);
    return all;
  }

  void expect_near(const Layout& layout, const Field& expected, double bound) {
    Field actual = unknown_field(layout, expected.batch);
    actual.holds_bits = expected.holds_bits;
    gather_block(bytes(), layout, actual);
    for (double error : relative_errors(actual, expected, {layout})) EXPECT_LE(error, bound);
  }

 private:
  static constexpr std::ptrdiff_t kGuard = 48;

  std::span<std::byte> whole() { return pinned_.empty() ? std::span(pageable_) : std::span(pinned_); }

  std::size_t size_;
  Bytes pageable_;
  PinnedVector<std::byte> pinned_;
};

class HostTrial {
 public:
  HostTrial(HostPlan& plan, const Problem& problem, bool pinned) : plan_(plan), problem_(problem), pinned_(pinned) {
    if (problem_.sphere) problem_.sphere->wave_vectors = {sphere_list()};
  }

  void expect_right(Direction direction) {
    const bool forward = direction == Direction::forward;
    const bool is_pipeline = !problem_.pipeline.empty();
    const Layout from = forward ? plan_.input_layout() : plan_.output_layout();
    const Layout to = forward ? plan_.output_layout() : plan_.input_layout();
    HostArray source(from, pinned_);
    HostArray apart(to, pinned_);
    HostArray& target = problem_.in_place ? source : apart;
    const Field input = is_pipeline ? random_field(random_, from) : random_source(problem_, direction, 1);
    scatter_block(input, from, source.bytes());
    const Bytes source_before = source.contents();
    const bool keeps_gaps = !problem_.in_place && std::ranges::count(to.ghosts(), 0) < std::ssize(to.ghosts());
    const Bytes around_before = keeps_gaps ? target.gaps(to) : target.guards();

    if (is_pipeline) {
      plan_.run(source.bytes(), target.bytes(), bind_ports());
    } else {
      forward ? plan_.forward(source.bytes(), target.bytes()) : plan_.backward(source.bytes(), target.bytes());
    }

    const double bound =
        is_reshape(problem_) && !is_pipeline ? 0 : (is_pipeline ? 8 : 1) * error_bound(problem_.precision);
    target.expect_near(
        to, is_pipeline ? reference_pipeline(problem_, input, fields_) : reference_dft(problem_, direction, input),
        bound);
    EXPECT_TRUE((keeps_gaps ? target.gaps(to) : target.guards()) == around_before);
    EXPECT_TRUE(problem_.in_place || problem_.overwrite_source || source.contents() == source_before);
    for (const Port& port : plan_.ports()) {
      if (!is_written(port.role)) continue;
      SCOPED_TRACE(port.name);
      const Layout layout = plan_.layout(port.name);
      const Field& shares = fields_.at(port.name);
      arrays_.at(port.name).expect_near(layout, reduces_points(port.role) ? summed(shares, layout, {}) : shares, bound);
    }
  }

 private:
  std::vector<WaveVector> sphere_list() const {
    Problem plain = problem_;
    plain.pipeline.clear();
    return wave_vectors_of(plain, {1}, 0);
  }

  std::vector<Binding> bind_ports() {
    std::vector<Binding> bindings;
    for (const Port& port : plan_.ports()) {
      if (port.role == Role::parameter) {
        const Complex value(random_.signed_fraction(), port.type == PortType::complex ? 0.5 : 0);
        fields_.emplace(port.name, Field(1, {1}, value));
        bindings.push_back(port.type == PortType::complex ? Binding(port.name, value)
                                                          : Binding(port.name, value.real()));
        continue;
      }
      const Layout layout = plan_.layout(port.name);
      HostArray& array = arrays_.try_emplace(port.name, layout, pinned_).first->second;
      if (!is_written(port.role))
        scatter_block(fields_.emplace(port.name, random_field(random_, layout)).first->second, layout, array.bytes());
      bindings.emplace_back(port.name, array.bytes().data());
    }
    return bindings;
  }

  HostPlan& plan_;
  Problem problem_;
  bool pinned_;
  Random random_{1};
  PortFields fields_;
  std::map<std::string, HostArray> arrays_;
};

}  // namespace

void expect_right_on_host(HostPlan& plan, const Problem& problem, bool pinned) {
  for (Direction direction : directions_of(problem)) {
    SCOPED_TRACE(plan.describe(direction));
    HostTrial(plan, problem, pinned).expect_right(direction);
  }
}

std::size_t least_memory_limit(const Problem& problem, int gpus) {
  // Each refusal speaks of one direction.
  for (Index limit = 0;;) {
    try {
      make_streaming_blueprint(problem, {.gpus = gpus, .must_use_all = true, .memory_limit = limit});
      return limit;
    } catch (const BadRequest& error) {
      std::cmatch needed;
      if (!std::regex_search(error.what(), needed, std::regex("at least ([0-9]+) bytes")) ||
          std::stoll(needed[1]) <= limit)
        throw;
      limit = std::stoll(needed[1]);
    }
  }
}

}  // namespace wefft::test
