// What follows from a port's role.
#pragma once

#include <algorithm>

#include "planner/base/geometry.hpp"
#include "wefft/pipeline.hpp"

namespace wefft {

/// Whether the port makes one value of the points of all ranks.
inline bool reduces_ranks(Role role) { return role == Role::sum || role == Role::max || role == Role::min; }
inline bool reduces_points(Role role) { return reduces_ranks(role) || role == Role::rank_sum; }
inline bool is_written(Role role) { return reduces_points(role) || role == Role::batch_sum || role == Role::state; }
/// Whether the port is a few doubles for each member of the batch, which every rank has.
inline bool is_row_of_doubles(Role role) { return reduces_points(role) || role == Role::device_value; }

/// Whether the port has a value at each point for each member of the batch.
inline bool is_field_of_members(Role role) { return role == Role::batch_field || role == Role::state; }
/// Whether the port has a value at each point, in the layout of its space.
inline bool is_field(Role role) { return role == Role::field || role == Role::batch_sum || is_field_of_members(role); }
/// Whether the port depends on the layout, so that its operator must run in the one that the caller knows.
inline bool pins_layout(Role role) { return is_field(role) || role == Role::rank_sum; }

inline bool has_bins(const Port& port) { return reduces_points(port.role) && port.length > 0; }
inline bool is_table_along_axis(const Port& port) { return port.role == Role::table && port.length == 0; }

/// Whether two ports of one kernel reach the same memory in the same way.
inline bool is_same_operand(const Port& a, const Port& b) {
  return a.name == b.name && (a.role == Role::device_value) == (b.role == Role::device_value);
}

/// The real numbers in one value of the port.
inline int parts_of(const Port& port) { return port.count * (port.type == PortType::complex ? 2 : 1); }
/// The real numbers that a row of doubles has for one member of the batch.
inline Index row_length_of(const Port& port) { return parts_of(port) * std::max<Index>(1, port.length); }
/// The bytes of a parameter's value.
inline int bytes_of(const Port& port) { return port.type == PortType::structure ? port.bytes : 8 * parts_of(port); }

}  // namespace wefft
