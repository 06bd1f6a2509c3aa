// The orders of a sphere's modes that the flags of `wefft run` ask for.
#pragma once

#include <string>
#include <vector>

#include "cli/job/output_file.hpp"
#include "runtime/files/mode_order.hpp"

namespace wefft::cli {

/// The lists of the ranks of `grid`, one after another. wefft 0.1.0 gave its files this order.
std::vector<WaveVector> modes_by_rank(const Problem& problem, const std::vector<int>& grid);

/// Gives `order` that of the list in a .npy file.
void follow_mode_list(ModeOrder& order, const std::string& path);
/// Adds the file that lists the modes. Collective.
void write_mode_list(const Job& job, OutputFiles& files, const ModeOrder& order, const std::string& path);

}  // namespace wefft::cli
