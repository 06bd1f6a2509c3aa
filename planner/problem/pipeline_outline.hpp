// What follows from a pipeline's list of stages alone, and its rules.
#pragma once

#include <vector>

#include "wefft/problem.hpp"

namespace wefft {

constexpr int kMostPipelineStages = 32;
constexpr int kMostFields = 64;
/// The limit counts the real numbers in all sums of one pipeline.
constexpr int kMostSums = 64;
constexpr int kMostPorts = 64;
constexpr int kMostParameterBytes = 2048;

struct PlacedPort {
  Port port;
  Space space = Space::real;
};

struct Outline {
  /// Where the data is before each stage, and after the last.
  std::vector<Space> spaces;
  int target_fields = 1;
  int most_fields = 1;
  /// The ports but for scratch, each once, in the order in which the operators name them.
  std::vector<PlacedPort> ports;
};

/// The space and the fields of the array that a forward call reads. The problem need not be valid, nor a pipeline.
Space source_space(const Problem& problem);
int source_fields(const Problem& problem);

/// Throws `BadRequest` with the stage, the rule and the remedy. The problem's shape and kinds must be valid.
Outline outline_of(const Problem& problem);

/// The plain problem whose transforms the pipeline runs, with its most fields as the batch. Where nothing shows the
/// spectrum to the caller, that has the layout which suits the pipeline.
Problem transform_of(const Problem& problem);

/// The plain problem whose batch is the longest of the caller's arrays in `space`; without one, of any array.
Problem with_most_arrays(const Problem& problem, std::optional<Space> space);

/// The space of the array that `direction` reads. Going backward, that is a pipeline's result.
Space space_read_by(const Problem& problem, Direction direction);

inline bool is_written(Role role) { return role == Role::sum || role == Role::rank_sum || role == Role::batch_sum; }
inline bool sums_points(Role role) { return role == Role::sum || role == Role::rank_sum; }
/// Whether the port has a value at each point, in the layout of its space.
inline bool is_field(Role role) { return role == Role::field || role == Role::batch_field || role == Role::batch_sum; }
/// Whether the port depends on the layout, so that its operator must run in the one that the caller knows.
inline bool pins_layout(Role role) { return is_field(role) || role == Role::rank_sum; }

/// The real numbers in one value of the port.
inline int parts_of(const Port& port) { return port.count * (port.type == PortType::complex ? 2 : 1); }
/// The bytes of a parameter's value.
inline int bytes_of(const Port& port) { return port.type == PortType::structure ? port.bytes : 8 * parts_of(port); }

}  // namespace wefft
