#include "planner/problem/pipeline_outline.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "planner/base/fail.hpp"
#include "planner/base/match.hpp"
#include "planner/problem/dimensions.hpp"
#include "planner/problem/names.hpp"
#include "planner/problem/storage.hpp"
#include "planner/problem/validate_operator.hpp"

namespace wefft {
namespace {

// Whether `reader` may name the port that `writer` writes.
bool can_read(Port reader, const Port& writer) {
  const bool roles_match = writer.role == Role::state ? reader.role == Role::field || reader.role == Role::batch_field
                                                      : reduces_ranks(writer.role) && reader.role == Role::device_value;
  reader.role = writer.role;
  return roles_match && reader == writer;
}

void add_port(Outline& outline, const Port& port) {
  const Space space = outline.spaces.back();
  const auto known = std::ranges::find(outline.ports, port.name, [](const PlacedPort& one) { return one.port.name; });
  if (known == outline.ports.end()) return outline.ports.push_back({port, space});
  if (can_read(known->port, port)) {
    known->port = port;
    known->is_read_early = true;
  } else if (!can_read(port, known->port) &&
             (known->port != port || (is_written(port.role) && port.role != Role::state))) {
    fail<BadRequest>(
        "has the port '{}', as an earlier one does; ports that share a name must be alike, and be all read, or a state "
        "and its fields, or one sum, max or min and its device values",
        port.name);
  }
  if ((is_field(port.role) || is_table_along_axis(port)) && known->space != space) {
    fail<BadRequest>("has the array '{}', which an earlier one has in the other space; rename one", port.name);
  }
}

// The space in which the stages from `first` on begin, as far as they pass fields on to each other.
Space starting_space(const std::vector<PipelineStage>& stages, int first, Space by_default) {
  std::optional<Space> named;
  for (const PipelineStage& stage : std::span(stages).subspan(first)) {
    if (const auto* direction = std::get_if<Direction>(&stage))
      return *direction == Direction::forward ? Space::real : Space::spectral;
    const auto* user = std::get_if<Operator>(&stage);
    if (user != nullptr && user->space != Space::automatic && named != Space::spectral) named = user->space;
    if (user != nullptr && user->outputs == 0) break;
  }
  return named.value_or(by_default);
}

void add_operator(Outline& outline, const Operator& user) {
  const Space space = outline.spaces.back();
  if (user.space != Space::automatic && user.space != space) {
    fail<BadRequest>("works in {} space, and the data is in {} space there; add or remove a transform",
                     name_of(user.space), name_of(space));
  }
  if (user.inputs != outline.target_fields) {
    fail<BadRequest>("takes {} field(s), and the operator before it gives {}", user.inputs, outline.target_fields);
  }
  outline.target_fields = user.outputs;
  outline.most_fields = std::max({outline.most_fields, user.inputs, user.outputs});
  for (const Port& port : user.ports) {
    if (port.role != Role::scratch) add_port(outline, port);
  }
  outline.spaces.push_back(space);
}

void add_stage(Outline& outline, const Problem& problem, const Operator& user) {
  const int stage = count(outline.spaces) - 1;
  require_identifier(user.name, fmt::format("the operator in stage {} of the pipeline", stage));
  // Without fields, nothing holds the pipeline in one space.
  if (outline.target_fields == 0)
    outline.spaces.back() = starting_space(problem.pipeline, stage, outline.spaces.back());
  try {
    validate_operator(problem, user);
    add_operator(outline, user);
  } catch (const BadRequest& error) {
    fail<BadRequest>("the operator '{}', stage {} of the pipeline, {}", user.name, stage, error.what());
  }
}

void require_fields(const Outline& outline, std::string_view stage) {
  if (outline.target_fields > 0) return;
  fail<BadRequest>("stage {} of the pipeline, {}, has no fields; the operators beside it must give and take some",
                   outline.spaces.size() - 1, stage);
}

void add_stage(Outline& outline, const Problem& /*problem*/, Direction direction) {
  require_fields(outline, name_of(direction));
  const bool forward = direction == Direction::forward;
  if (outline.spaces.back() != (forward ? Space::real : Space::spectral)) {
    fail<BadRequest>("stage {} of the pipeline is a second {} transform in a row; the directions must alternate",
                     outline.spaces.size() - 1, name_of(direction));
  }
  outline.spaces.push_back(forward ? Space::spectral : Space::real);
}

void add_stage(Outline& outline, const Problem& problem, Ghosts halo) {
  require_fields(outline, name_of(halo));
  const int stage = count(outline.spaces) - 1;
  if (stage != (halo == Ghosts::add ? 0 : count(problem.pipeline) - 1)) {
    fail<BadRequest>("stage {} of the pipeline is {}; only the caller's arrays have ghosts, so it must be the {}",
                     stage, name_of(halo), halo == Ghosts::add ? "first" : "last");
  }
  if (halo == Ghosts::add && !problem.overwrite_source && !problem.in_place)
    fail<BadRequest>("adding the ghosts changes the input's cells; allow that with overwrite_source or in_place");
  outline.spaces.push_back(outline.spaces.back());
}

void require_whole_pipeline(const Problem& problem, const Outline& outline) {
  const auto halos =
      std::ranges::count_if(problem.pipeline, [](const auto& one) { return std::holds_alternative<Ghosts>(one); });
  if (problem.halo && halos == 0)
    fail<BadRequest>("the pipeline has a halo, and no stage for it; add add_ghosts or fill_ghosts, or leave it out");
  if (halos > 0 && halos == count(problem.pipeline))
    fail<BadRequest>("the pipeline has only halos; add a stage, or leave it out and make a halo plan");
  if (problem.in_place && (outline.target_fields == 0 || source_fields(problem) == 0))
    fail<BadRequest>("the pipeline has no inputs or no outputs, so it cannot be in place");
}

void require_within_limits(const Outline& outline) {
  int sums = 0;
  int parameter_bytes = 0;
  for (const auto& [port, space, is_read_early] : outline.ports) {
    if (reduces_points(port.role)) sums += parts_of(port);
    if (port.role == Role::parameter) parameter_bytes += bytes_of(port);
  }
  if (count(outline.ports) > kMostPorts || sums > kMostSums || parameter_bytes > kMostParameterBytes) {
    fail<BadRequest>("the pipeline has {} ports, {} sums and {} bytes of parameters; the limits are {}, {} and {}",
                     outline.ports.size(), sums, parameter_bytes, kMostPorts, kMostSums, kMostParameterBytes);
  }
}

bool shows_spectrum(const Outline& outline) {
  const auto pins_it = [](const PlacedPort& one) { return one.space == Space::spectral && pins_layout(one.port.role); };
  return outline.spaces.front() == Space::spectral || outline.spaces.back() == Space::spectral ||
         std::ranges::any_of(outline.ports, pins_it);
}

}  // namespace

const PlacedPort& Outline::port_named(const std::string& name) const {
  return *std::ranges::find(ports, name, [](const PlacedPort& one) { return one.port.name; });
}

Space source_space(const Problem& problem) { return starting_space(problem.pipeline, 0, Space::real); }

bool has_stage(const Problem& problem, Ghosts halo) { return contains(problem.pipeline, PipelineStage(halo)); }

int source_fields(const Problem& problem) {
  for (const PipelineStage& stage : problem.pipeline) {
    if (const auto* user = std::get_if<Operator>(&stage)) return user->inputs;
  }
  return 1;
}

Outline outline_of(const Problem& problem) {
  if (count(problem.pipeline) > kMostPipelineStages) {
    fail<BadRequest>("the pipeline has {} stages; the limit is {}", problem.pipeline.size(), kMostPipelineStages);
  }
  if (problem.element_bytes != 0) fail<BadRequest>("a pipeline computes with numbers, so it cannot have element bytes");
  Outline outline{.spaces = {source_space(problem)}, .target_fields = source_fields(problem), .ports = {}};
  for (const PipelineStage& stage : problem.pipeline)
    match(stage, [&](const auto& one) { add_stage(outline, problem, one); });
  require_whole_pipeline(problem, outline);
  require_within_limits(outline);
  return outline;
}

Space space_read_by(const Problem& problem, Direction direction) {
  const std::vector<Space> spaces =
      problem.pipeline.empty() ? std::vector{Space::real, Space::spectral} : outline_of(problem).spaces;
  return direction == Direction::forward ? spaces.front() : spaces.back();
}

Problem with_most_arrays(const Problem& problem, std::optional<Space> space) {
  const Outline outline = outline_of(problem);
  Problem plain = problem;
  plain.pipeline.clear();
  plain.halo.reset();
  plain.batch = space ? 1 : problem.batch * outline.most_fields;
  const auto hold = [&](Space where, Index arrays) {
    if (space.value_or(where) == where) plain.batch = std::max(plain.batch, arrays);
  };
  hold(outline.spaces.front(), problem.batch * source_fields(problem));
  hold(outline.spaces.back(), problem.batch * outline.target_fields);
  for (const auto& [port, where, is_read_early] : outline.ports) {
    if (is_field(port.role)) hold(where, port.count * (is_field_of_members(port.role) ? problem.batch : 1));
  }
  return plain;
}

Problem transform_of(const Problem& problem) {
  Problem plain = problem;
  if (problem.pipeline.empty()) return plain;
  const Outline outline = outline_of(problem);
  plain.pipeline.clear();
  plain.halo.reset();
  plain.batch *= outline.most_fields;
  if (problem.sphere || shows_spectrum(outline)) return plain;

  plain.output_distribution = OutputDistribution::transposed;
  plain.whole_axis.reset();
  plain.output = storage_in(order_of(problem.input, count(problem.shape)));
  for (int index = 0; index < count(problem.pipeline) && !plain.whole_axis; ++index) {
    const auto* user = std::get_if<Operator>(&problem.pipeline[index]);
    if (user != nullptr && outline.spaces[index] == Space::spectral) plain.whole_axis = user->line_axis;
  }
  return plain;
}

}  // namespace wefft
