// The user's own code between transforms. docs/pipelines.md is the manual.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wefft {

/// The input of the forward transform is in real space, and its output is in spectral space.
enum class Space { automatic, real, spectral };

/// The kinds of argument that an operator can take besides its fields. The caller binds all but scratch by name.
enum class Role {
  parameter,  ///< A number or a struct from the host.
  table,      ///< A read-only array, whole on every rank: along one axis, or of any `length` for the operator to index.
  field,      ///< A read-only array that is laid out like the operator's fields, and shared by the batch.
  batch_field,   ///< A `field` with values of its own for each member of the batch.
  sum,           ///< A sum over all points of all ranks, for each member of the batch, in double precision.
  rank_sum,      ///< A `sum` over this rank's points only.
  batch_sum,     ///< A sum over the batch, at each point. It is laid out as a `field`.
  scratch,       ///< A line of uninitialised memory, for a line operator.
  state,         ///< A `batch_field` that the operator may change. Later operators that name it see the new values.
  max,           ///< The largest value that any point gives, for each member of the batch, in double precision.
  min,           ///< The smallest.
  device_value,  ///< A read-only array that is laid out as a `sum`. Named like a `sum`, `max` or `min`, it reads that.
};

/// Real and complex arrays have the problem's precision; parameters, reductions and device values are double. Only a
/// parameter can be an integer, which has 64 bits, or a structure.
enum class PortType { real, complex, integer, structure };

/// A named argument of an operator, to which each call of the plan binds a value or an array.
struct Port {
  /// The name is a C++ identifier. The operators of a pipeline that use one name share what is bound to it.
  std::string name = {};
  Role role = Role::parameter;
  PortType type = PortType::real;
  /// The number of values at each point. More than one makes the argument a `std::array`. A parameter has one.
  int count = 1;
  /// The axis along which a table runs.
  int axis = 0;
  /// The default of a numeric parameter, which applies in a call that binds none and while the plan is tuned.
  std::optional<double> value = {};
  /// A structure needs the name that its type has in the operator's declarations, and its size.
  std::string type_name = {};
  int bytes = 0;
  /// If this is not 0, a table or a device value has so many entries, and a sum so many bins. The operator picks them.
  std::int64_t length = 0;

  bool operator==(const Port&) const = default;
};

/// Maps the fields at one point to new ones. `operator_of`, in <wefft/operator.hpp>, makes one from a C++ function.
struct Operator {
  /// The name is a C++ identifier, which appears in messages and profiles.
  std::string name = "apply";
  /// The body is C++ statements. They see the point `at`, the arrays `in` and `out`, each port by its name, and the
  /// types `Real` and `Complex`. `out` starts as a copy of `in`, and is zero beyond that.
  std::string body = {};
  /// C++ source for the functions, constants and types that the body uses.
  std::string declarations = {};
  /// How many fields the operator takes from the stage before it, and gives to the next. Either may be 0.
  int inputs = 1;
  int outputs = 1;
  std::vector<Port> ports = {};
  /// By default, the operator works in the space that the transforms beside it imply, or else in real space.
  Space space = Space::automatic;
  /// Setting this makes a line operator. In place of `in` and `out` it gets `lines`, which are whole along this
  /// untransformed axis and which it changes in place. Their number is the larger of `inputs` and `outputs`.
  std::optional<int> line_axis = {};

  bool operator==(const Operator&) const = default;
};

}  // namespace wefft
