// The struct that describes one sweep to the templates: its types, its arguments, its walk and its maps.
#pragma once

#include <string>
#include <string_view>

#include "codegen/sweep_shape.hpp"

namespace wefft {

struct SweepStruct {
  std::string_view name = "Sweep";
  /// Members of `Reuse`.
  std::string_view load_reuse = "unknown";
  std::string_view store_reuse = "unknown";
};

std::string sweep_source(const Sweep& sweep, const SweepShape& shape, bool wide_indices, const SweepStruct& as);

/// The function that finds a plane of the struct `First`, which is this sweep's.
std::string locate_plane_source(const Sweep& sweep, const SweepShape& shape, const Walk& planes);

}  // namespace wefft
