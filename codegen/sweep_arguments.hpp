// The arguments of a kernel of sweeps: all that differs between ranks, or between calls.
#pragma once

#include "codegen/kernel_launch.hpp"
#include "codegen/sweep_shape.hpp"

namespace wefft {

/// A kernel of several parts has a struct for each, which is named after the part.
ArgumentList arguments_of(const KernelStep& kernel, const KernelShape& shape, ArgumentList::Purpose purpose);

/// The name of a port's argument and, for a field, of the function that finds its value at a point.
std::string member_name(const PortMap& port);
/// The type that the argument of a field or a table points to.
std::string pointee_of(const PortMap& port);

}  // namespace wefft
