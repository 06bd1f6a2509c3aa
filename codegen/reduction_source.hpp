// The source by which a kernel's reductions reach its ports.
#pragma once

#include "codegen/source_text.hpp"
#include "planner/ir/program.hpp"

namespace wefft {

/// The rows of bins that one block adds up in templates/bins.cuh.
constexpr int kBinRowsInGroup = 32;

/// Each thread has *partials*: the numbers of the reductions without bins, and then a bin and a share for each other.
/// This gives the place of a port's first.
int first_partial_of(const Sweep& sweep, const PortMap& port);

/// Writes the constants and functions that templates/reductions.cuh and templates/bins.cuh need.
void write_reductions(SourceText& out, const Sweep& sweep);

/// Writes the statements by which a `TotalOverRanks` brings the share `fields[0]`, at the point `p`, into its port.
void write_total_over_ranks(SourceText& out, const Sweep& sweep);

}  // namespace wefft
