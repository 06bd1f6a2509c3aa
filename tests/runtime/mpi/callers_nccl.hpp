// An NCCL communicator that the tests own, as a caller would.
#pragma once

#include "wefft/context.hpp"

namespace wefft::test {

/// Of all processes, on their current GPUs. The first call is collective, and it lasts until the process ends.
/// Null in a build without NCCL.
ncclComm* callers_nccl();

}  // namespace wefft::test
