// The source and the launch of a kernel of moves. The source knows only types; all boxes are in the launch's table.
#pragma once

#include "codegen/kernel_launch.hpp"
#include "codegen/kernel_source.hpp"

namespace wefft {

KernelSource generate_move_kernel(const std::string& label, const MoveForm& form);

KernelLaunch make_move_launch(const MoveList& list);

}  // namespace wefft
