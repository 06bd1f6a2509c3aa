// The passes that let local kernels work while a kernel that stores into peers waits for its link.
#pragma once

#include "planner/ir/schedule.hpp"

namespace wefft {

/// Lets the kernels behind such stores take them through a ring of `Choices::chunks` slices, where that costs no sweep
/// and little workspace. It comes before copies are fused.
void overlap_readers(Schedule& schedule, Choices& choices);

/// Lets each storing kernel follow the local one before it chunk by chunk, and leaves half of the GPU to the kernels
/// beside it. It comes after tiles are chosen.
void overlap_writers(Schedule& schedule, const Gpu& gpu, const Choices& choices);

}  // namespace wefft
