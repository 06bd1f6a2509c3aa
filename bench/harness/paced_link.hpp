// Emulates a link on one GPU, by holding the stores into peers to a rate.
#pragma once

#include "wefft/context.hpp"

namespace wefft::bench {

/// The local context's later plans are made as if each rank had a GPU of its own, and their stores into peers share one
/// link that carries `bytes_per_ms`.
void pace_links(const Context& context, double bytes_per_ms);

}  // namespace wefft::bench
