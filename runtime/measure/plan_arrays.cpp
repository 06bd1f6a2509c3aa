#include "runtime/measure/plan_arrays.hpp"

#include <cmath>
#include <limits>
#include <optional>

#include "planner/base/fail.hpp"
#include "planner/problem/accuracy.hpp"
#include "planner/problem/choices_json.hpp"
#include "planner/problem/halo_problem.hpp"
#include "planner/problem/pipeline_outline.hpp"
#include "runtime/measure/halo_check.hpp"
#include "runtime/plan/ports.hpp"

namespace wefft {
namespace {

using detail::Access;

PlanArrays::Values random_values(bool as_bits) {
  return [as_bits](const Share&) { return BlockValues{.is_bits = as_bits}; };
}

const void* stand_in_for(const Port& parameter) {
  static constexpr std::array<std::byte, kMostParameterBytes> kZeros{};
  static constexpr std::complex<double> kNumber = 1;
  static constexpr std::int64_t kInteger = 1;
  if (parameter.value) return nullptr;
  if (parameter.type == PortType::structure) return kZeros.data();
  return parameter.type == PortType::integer ? static_cast<const void*>(&kInteger) : &kNumber;
}

}  // namespace

PlanArrays::PlanArrays(Plan& plan)
    : plan_(plan), state_(*Access::state(plan)), context_(Access::context(state_.context)) {
  state_.context->team.together([&] {
    for (int side = 0; side < 2; ++side) {
      for (int local = 0; local < context_.local_ranks(); ++local) {
        const bool shared = side == 1 && state_.blueprint.problem.in_place;
        arrays_[side].push_back(shared ? arrays_[0][local]
                                       : state_.context->backend->allocate(
                                             local, state_.bytes_read_by(static_cast<Direction>(side), local)));
      }
    }
    for (const Port& port : plan.ports()) {
      std::vector<Memory>& blocks = ports_.emplace_back();
      for (int local = 0; port.role != Role::parameter && local < context_.local_ranks(); ++local) {
        const std::size_t bytes = plan.layout(port.name, context_.first_rank() + local).bytes();
        blocks.push_back(state_.context->backend->allocate(local, bytes));
      }
    }
  });
}

std::vector<Arguments> PlanArrays::arguments(Direction direction, Stream stream) const {
  const int source = static_cast<int>(direction);
  std::vector<Arguments> all(context_.local_ranks());
  for (int local = 0; local < count(all); ++local) {
    all[local] = {arrays_[source][local].get(), arrays_[1 - source][local].get(), stream};
    for (int port = 0; port < count(ports_); ++port) {
      all[local].ports.push_back(ports_[port].empty()
                                     ? stand_in_for(state_.blueprint.schedules.front().ports[port].port)
                                     : ports_[port][local].get());
    }
  }
  return all;
}

void PlanArrays::for_each_block(Direction reader, const Values& values, double scale,
                                const std::function<void(const BlockView&)>& visit) const {
  const Problem& problem = state_.blueprint.problem;
  state_.context->team.together([&] {
    for (int local = 0; local < context_.local_ranks(); ++local) {
      const Layout layout = Access::layout(state_.blueprint, reader, context_.first_rank() + local);
      if (volume(layout.box()) == 0) continue;
      visit({local, arrays_[static_cast<int>(reader)][local].get(), layout, values(share_of(problem, reader, layout)),
             scale});
    }
  });
}

std::vector<BlockView> PlanArrays::port_blocks(int port) const {
  std::vector<BlockView> blocks;
  for (int local = 0; local < count(ports_[port]); ++local) {
    const PortArray& array = state_.blueprint.schedules.front().ports[port];
    blocks.push_back(
        {local, ports_[port][local].get(), Access::layout(state_.blueprint, array, context_.first_rank() + local)});
  }
  return blocks;
}

void PlanArrays::fill_ports() {
  state_.context->team.together([&] {
    for (int port = 0; port < count(ports_); ++port) {
      for (const BlockView& view : port_blocks(port)) fill(context_, view);
    }
  });
}

void PlanArrays::fill_with_ghosts(Direction reader, double scale) const {
  for_each_block(reader, random_values(false), scale, [&](BlockView view) {
    view.layout = Access::with_ghosts(view.layout);
    fill(context_, view);
  });
}

void PlanArrays::fill_at_random() {
  fill_ports();
  if (has_stage(plan_.problem(), Ghosts::add)) fill_with_ghosts(Direction::forward, 1);
  if (is_halo(state_.blueprint.problem)) return fill_halo_arrays(plan_, arguments(Direction::forward));
  for (Direction reader : {Direction::forward, Direction::backward})
    for_each_block(reader, random_values(moves_bits(plan_.problem())), 1, std::bind_front(fill, context_));
}

Work PlanArrays::execution(Direction direction) const {
  return [this, direction](Stream stream) { plan_.execute(direction, arguments(direction, stream)); };
}

void PlanArrays::run_on(Direction direction, const Values& source, const Work& work, double scale) {
  const bool as_bits = moves_bits(plan_.problem());
  const double blank = as_bits ? 0 : std::numeric_limits<double>::quiet_NaN();
  for_each_block(opposite(direction), random_values(as_bits), blank, std::bind_front(fill, context_));
  if (has_stage(plan_.problem(), Ghosts::add)) fill_with_ghosts(direction, scale);
  for_each_block(direction, source, scale, std::bind_front(fill, context_));
  work(nullptr);
  context_.synchronize();
}

double PlanArrays::error_in_result(Direction direction, const Values& expected, double scale) const {
  Squares total;
  for_each_block(opposite(direction), expected, scale,
                 [&](const BlockView& view) { total += compare(context_, view); });
  return relative_error(context_, total);
}

double PlanArrays::error_in_projections(const KnownValues& known) const {
  std::vector<WaveVector> own_modes;
  for (int local = 0; local < context_.local_ranks(); ++local) {
    const std::vector<WaveVector> list = plan_.output_layout(context_.first_rank() + local).wave_vectors();
    own_modes.insert(own_modes.end(), list.begin(), list.end());
  }
  PreciseLine misses = known.projections(own_modes);
  Squares total;
  for (int projection = 0; projection < count(misses); ++projection) {
    const auto weights = [&](const Share& share) { return BlockValues{.factors = known.weights(projection, share)}; };
    for_each_block(Direction::forward, weights, 1, [&](const BlockView& view) {
      const Projection found = project(context_, view);
      misses[projection] -= found.sum;
      total.reference += found.squares;
    });
    const std::complex<double> miss(misses[projection]);
    total.error +=
        std::norm(std::complex(sum_over_processes(context_, miss.real()), sum_over_processes(context_, miss.imag())));
  }
  return std::sqrt(total.error / sum_over_processes(context_, total.reference));
}

std::vector<Fingerprint> PlanArrays::fingerprints(const Work& work, double scale) {
  fill_ports();
  // In place, the ghosts that a halo leaves alone hold whatever the plan has left there.
  const bool has_ghosts = has_stage(plan_.problem(), Ghosts::fill) && !plan_.problem().in_place;
  if (has_ghosts) fill_with_ghosts(Direction::backward, 1);
  run_on(Direction::forward, random_values(false), work, scale);
  std::vector<BlockView> result;
  for_each_block(Direction::backward, random_values(false), 1, [&](const BlockView& view) { result.push_back(view); });
  for (BlockView& view : result) view.layout = has_ghosts ? Access::with_ghosts(view.layout) : view.layout;
  std::vector prints{fingerprint_of(context_, result)};
  for (int port = 0; port < count(ports_); ++port) {
    if (is_written(plan_.ports()[port].role)) prints.push_back(fingerprint_of(context_, port_blocks(port)));
  }
  return prints;
}

// A change in the last bits of the input redraws every rounding error, and leaves all else as it was.
std::vector<Fingerprint> PlanArrays::reference(const Work& work, const Problem& problem) {
  constexpr double kShareOfBound = 1.0 / 30;
  std::vector<Fingerprint> prints = fingerprints(work);
  const std::vector<Fingerprint> nudged = fingerprints(work, 1 + (problem.precision == f32 ? 0x1p-21 : 0x1p-50));
  for (int array = 0; array < count(prints); ++array)
    prints[array].is_noise = error_between({nudged[array]}, {prints[array]}) > kShareOfBound * error_bound(problem);
  return prints;
}

double PlanArrays::error_of_pipeline(const Work& work) {
  Problem problem = state_.blueprint.problem;
  problem.wire = Wire::full;
  const Choices& own = state_.blueprint.choices;
  const Choices apart{
      .grid = own.grid, .transport = own.transport, .engines = {Engine::cufft}, .fusion = false, .slices = 1};
  Plan plain(context_, problem, {.choices = to_json(apart), .effort = Effort::estimate});
  const std::vector<Fingerprint> expected = reference(
      [&](Stream stream) { plain.execute(Direction::forward, arguments(Direction::forward, stream)); }, problem);
  if (std::isnan(error_between(expected, expected))) {
    fail<BadRequest>(
        "the pipeline cannot be checked, since its result on random arrays from -1 to 1 is not finite, or only "
        "rounding errors; give its parameters values, or guard its divisions and roots");
  }
  return error_between(fingerprints(work), expected);
}

double PlanArrays::error_of(Direction direction) { return error_of(direction, execution(direction)); }

double PlanArrays::error_of(Direction direction, const Work& work) {
  const Problem& problem = state_.blueprint.problem;
  if (is_halo(problem)) return halo_error(plan_, direction, arguments(direction));
  if (!problem.pipeline.empty()) return error_of_pipeline(work);
  if (moves_bits(problem)) {
    run_on(direction, random_values(true), work);
    return error_in_result(direction, random_values(true), 1);
  }
  std::optional<KnownValues> made;
  state_.context->team.together([&] { made.emplace(problem, direction); });
  const KnownValues& known = made.value();
  const Values source = [&](const Share& share) { return BlockValues{.factors = known.source(share)}; };
  const Values result = [&](const Share& share) { return BlockValues{.factors = known.result(share)}; };
  run_on(direction, source, work);
  return known.knows_result() ? error_in_result(direction, result, 1) : error_in_projections(known);
}

double PlanArrays::time_alone(Direction direction, const std::vector<int>& steps, double care) {
  PortValues defaults(state_.blueprint.schedule(direction), state_.half(direction).programs);
  const Work work = [&](Stream stream) {
    std::vector<Arguments> on_stream = arguments(direction, stream);
    for (int local = 0; local < count(on_stream); ++local) defaults.complete(local, on_stream[local]);
    for (int step : steps) state_.run(direction, {.arguments = on_stream, .only_step = step});
  };
  return graph_ms(context_, work, care);
}

}  // namespace wefft
