// Joins processes that have no MPI. The caller's all-gather tells each where the others listen, and TCP does the rest.
#pragma once

#include <memory>

#include "wefft/communicator.hpp"
#include "wefft/context.hpp"

namespace wefft {

/// Collective. It does not keep `all_gather`.
std::unique_ptr<detail::Communicator> make_tcp_communicator(int rank, int size, const AllGather& all_gather);

}  // namespace wefft
