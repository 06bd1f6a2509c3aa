// The constants that describe a sweep's body and tile to its template.
#pragma once

#include "codegen/source_text.hpp"
#include "codegen/sweep_shape.hpp"

namespace wefft {

void write_body_constants(SourceText& out, const Sweep& sweep, const SweepShape& shape);

}  // namespace wefft
