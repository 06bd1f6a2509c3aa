// The structs that describe sweeps to the templates: their types, their walks and their maps.
#pragma once

#include <string>

#include "codegen/source_text.hpp"
#include "codegen/sweep_shape.hpp"

namespace wefft {

/// Returns a struct for each of the kernel's parts and, for a plane kernel, the struct `Planes`.
std::string sweep_structs(const KernelStep& kernel, const KernelShape& shape);
/// Writes the members of a part's struct that describe its body and its tile.
void write_body_constants(SourceText& out, const KernelPart& part);

}  // namespace wefft
