// What follows from a pipeline's list of stages alone, and its rules.
#pragma once

#include <vector>

#include "planner/problem/port_roles.hpp"
#include "wefft/problem.hpp"

namespace wefft {

constexpr int kMostPipelineStages = 32;
constexpr int kMostFields = 64;
/// The limit counts the real numbers in all reductions of one pipeline, and those of one bin for a sum that has bins.
constexpr int kMostSums = 64;
constexpr int kMostBins = 4096;
constexpr int kMostPorts = 64;
constexpr int kMostParameterBytes = 2048;

struct PlacedPort {
  Port port;
  Space space = Space::real;
  /// An operator reads the reduction before it is made, and so gets the last call's.
  bool is_read_early = false;
};

struct Outline {
  /// Where the data is before each stage, and after the last.
  std::vector<Space> spaces;
  int target_fields = 1;
  int most_fields = 1;
  /// The ports but for scratch, each once, in the order in which the operators name them. One that some operators write
  /// and others read has the role that writes.
  std::vector<PlacedPort> ports;

  const PlacedPort& port_named(const std::string& name) const;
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

/// Whether the stage is one of the pipeline's.
bool has_stage(const Problem& problem, Ghosts halo);

}  // namespace wefft
