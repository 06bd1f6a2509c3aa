// The members by which templates/legs.cuh finds a leg's lines, and passes its outputs to the next leg.
#pragma once

#include "codegen/source_text.hpp"
#include "codegen/sweep_shape.hpp"

namespace wefft {

/// `sweep` is the whole kernel's.
void write_leg(SourceText& out, const Sweep& sweep, const KernelShape& shape, int part);

}  // namespace wefft
