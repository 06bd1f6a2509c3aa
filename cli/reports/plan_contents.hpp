// What is inside a plan file, and whether this wefft can use its kernels.
#pragma once

#include <string>

#include "codegen/plan_file.hpp"

namespace wefft::cli {

std::string contents_as_text(const PlanFile& file);
/// Returns one JSON object.
std::string contents_as_json(const PlanFile& file);

}  // namespace wefft::cli
