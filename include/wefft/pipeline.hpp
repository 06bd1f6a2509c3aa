// The user's own code between transforms. docs/pipelines.md is the manual.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wefft {

/// Which side of the transform an operator works on.
enum class Space {
  automatic,  ///< The side that the transforms beside the operator imply, or else real space.
  real,       ///< The side of the forward transform's input.
  spectral,   ///< The side of the forward transform's output.
};

/// The kinds of argument that an operator can take besides its fields. The caller binds all but scratch by name.
enum class Role {
  parameter,     ///< A number or a struct from the host.
  table,         ///< A read-only array, whole on every rank. It runs along one axis, or has any `length`.
  field,         ///< A read-only array that is laid out like the operator's fields, and shared by the batch.
  batch_field,   ///< A `field` with values of its own for each member of the batch.
  sum,           ///< A sum over all points of all ranks, for each member of the batch, in double precision.
  rank_sum,      ///< A `sum` over this rank's points only.
  batch_sum,     ///< A sum over the batch, at each point. It is laid out as a `field`.
  scratch,       ///< A line of uninitialised memory, for a line operator.
  state,         ///< A `batch_field` that the operator may change. Later operators that name it see the new values.
  max,           ///< The largest value that any point gives, for each member of the batch, in double precision.
  min,           ///< The smallest value that any point gives, in the same way.
  device_value,  ///< A read-only array, laid out as a `sum`. With the name of a `sum`, `max` or `min`, it reads that.
};

/// The type of a port's values. Real and complex arrays have the problem's precision; parameters, reductions and device
/// values are double.
enum class PortType {
  real,       ///< Real numbers.
  complex,    ///< Complex numbers.
  integer,    ///< A 64-bit integer. Only a parameter can be one.
  structure,  ///< A plain struct, which `Port::type_name` names. Only a parameter can be one.
};

/// A named argument of an operator, to which each call of the plan binds a value or an array.
struct Port {
  /// The name is a C++ identifier. The operators of a pipeline that use one name share what is bound to it.
  std::string name = {};
  /// What the port is, such as a parameter to read or a sum to add to.
  Role role = Role::parameter;
  /// The type of the port's values.
  PortType type = PortType::real;
  /// The number of values at each point. More than one makes the argument a `std::array`. A parameter has one.
  int count = 1;
  /// For a table without a `length`: the axis whose global index picks the entry.
  int axis = 0;
  /// The default of a numeric parameter, which applies in a call that binds none and while the plan is tuned.
  std::optional<double> value = {};
  /// For a structure: the name that its type has in `Operator::declarations`.
  std::string type_name = {};
  /// For a structure: its `sizeof`, which the kernel's compiler checks.
  int bytes = 0;
  /// If this is not 0, a table or a device value has so many entries, which the operator reads as `name[i]`. A sum has
  /// so many bins, and the operator adds to one with `name = {bin, share}`.
  std::int64_t length = 0;

  /// Ports are equal if all their members are.
  bool operator==(const Port&) const = default;
};

/// Your own code as a stage of a pipeline. It is called at each point, and maps the values of the fields there to new
/// ones. `operator_of` makes one from a C++ function.
struct Operator {
  /// The name is a C++ identifier, which appears in messages and profiles.
  std::string name = "apply";
  /// The body is C++ statements. They see the point `at`, the arrays `in` and `out`, each port by its name, and the
  /// types `Real` and `Complex`. `out` starts as a copy of `in`, and is zero beyond that.
  std::string body = {};
  /// C++ source for the functions, constants and types that the body uses.
  std::string declarations = {};
  /// How many fields the operator takes from the stage before it. It may be 0, as for initial conditions.
  int inputs = 1;
  /// How many fields the operator gives to the next stage. It may be 0 if the operator writes a port.
  int outputs = 1;
  /// The operator's other arguments, such as parameters, tables and sums. Each call binds them by name.
  std::vector<Port> ports = {};
  /// Whether the operator works in real or spectral space. By default the transforms beside it decide.
  Space space = Space::automatic;
  /// Setting this makes a line operator. In place of `in` and `out` it gets `lines`, which are whole along this
  /// untransformed axis and which it changes in place. Their number is the larger of `inputs` and `outputs`.
  std::optional<int> line_axis = {};

  /// Operators are equal if all their members are.
  bool operator==(const Operator&) const = default;
};

}  // namespace wefft
