// The steps that take one slice of a streamed array to a GPU, through its plan, and back.
#pragma once

#include "planner/emit/local_values.hpp"

namespace wefft {

TransferStep transfer_step(const Schedule& schedule, const LocalValues& values, int node, int part);

/// The step reads what `upload` has brought.
SliceStep slice_step(const Schedule& schedule, const LocalValues& values, int node, int part,
                     const TransferStep& upload);

}  // namespace wefft
