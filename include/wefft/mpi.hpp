// Makes `Context::mpi` available. <wefft/wefft.hpp> includes this for targets that link `wefft::mpi`.
#pragma once

#include <mpi.h>

#include <memory>

#include "wefft/communicator.hpp"
#include "wefft/context.hpp"

namespace wefft::detail {

template <>
struct MpiAdapter<MPI_Comm> {
  static std::unique_ptr<Communicator> adapt(MPI_Comm comm);
};

}  // namespace wefft::detail
