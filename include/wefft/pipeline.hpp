// The user's own code between transforms. docs/pipelines.md is the manual.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wefft {

/// The two sides of a problem's transform: that of its input, and that of its output.
enum class Space { automatic, real, spectral };

/// What an operator gets besides its fields. The caller binds each but scratch, by name, in every call.
enum class Role {
  parameter,    ///< A number or a struct from the host.
  table,        ///< Read-only: an entry for each global index along one axis, whole on every rank.
  field,        ///< Read-only, laid out as the fields in the operator's space are, and shared by the batch.
  batch_field,  ///< The same, with values of its own for each member of the batch.
  sum,          ///< Over all points of all ranks, for each member of the batch, in double precision.
  rank_sum,     ///< The same over this rank's points.
  batch_sum,    ///< Over the batch, at each point. It is laid out as a `field`.
  scratch,      ///< A line of uninitialised memory, for a line operator.
};

/// Real and complex arrays have the problem's precision; parameters and sums are double. Only a parameter can be an
/// integer, which has 64 bits, or a structure.
enum class PortType { real, complex, integer, structure };

struct Port {
  /// A C++ identifier. The operators of a pipeline that use one name share what is bound to it.
  std::string name = {};
  Role role = Role::parameter;
  PortType type = PortType::real;
  /// More than one makes the argument a `std::array`. A parameter has one.
  int count = 1;
  /// Of a table.
  int axis = 0;
  /// Of a parameter that is a number: its value in a call that binds none, and while the plan is tuned.
  std::optional<double> value = {};
  /// Of a structure: its name in the operator's declarations, and its size.
  std::string type_name = {};
  int bytes = 0;

  bool operator==(const Port&) const = default;
};

/// Maps the fields at one point to new ones. `operator_of`, in <wefft/operator.hpp>, makes one from a C++ function.
struct Operator {
  /// A C++ identifier, for messages and profiles.
  std::string name = "apply";
  /// C++ statements. They see the point `at`, the arrays `in` and `out`, each port by its name, and the types `Real`
  /// and `Complex`. `out` starts as a copy of `in`, and is zero beyond that.
  std::string body = {};
  /// Functions, constants and types that the body uses.
  std::string declarations = {};
  /// The numbers of fields. The last stage of a pipeline may have no outputs but its sums.
  int inputs = 1;
  int outputs = 1;
  std::vector<Port> ports = {};
  /// By default, wherever the transforms beside it leave the data; without any, real space.
  Space space = Space::automatic;
  /// Makes it a line operator. In place of `in` and `out` it gets `lines`, which are whole along this untransformed
  /// axis and which it changes in place. There are as many as it has inputs or outputs, whichever is more.
  std::optional<int> line_axis = {};

  bool operator==(const Operator&) const = default;
};

}  // namespace wefft
