// The source and the launch of a kernel of moves. The source knows only types; all boxes are in the launch's table.
#pragma once

#include "codegen/kernel_launch.hpp"
#include "codegen/kernel_source.hpp"

namespace wefft {

KernelSource generate_move_kernel(const std::string& label, const MoveStep& kernel);

ArgumentList arguments_of(const MoveStep& kernel, ArgumentList::Purpose purpose);

}  // namespace wefft
