#include "wefft/c_context.hpp"
#include "wefft/mpi.hpp"
#include "wefft/wefft_mpi.h"

using wefft::Context;
using wefft::ContextOptions;
using wefft::Device;

namespace {

// What cannot be converted becomes MPI_COMM_NULL, for the context to refuse: MPI itself would end the job.
MPI_Comm from_fortran(MPI_Fint comm) {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  if (initialized == 0 || finalized != 0) return MPI_COMM_NULL;
  MPI_Comm converted = MPI_Comm_f2c(comm);
  return converted == MPI_Comm{} ? MPI_COMM_NULL : converted;
}

wefft_status create(const char* function, MPI_Comm comm, const wefft_options* options, wefft_context** context) {
  const auto join = [comm](Device device, const ContextOptions& given) { return Context::mpi(comm, device, given); };
  return wefft::detail::create_c_context(function, join, options, context);
}

}  // namespace

wefft_status wefft_context_create_mpi(MPI_Comm comm, const wefft_options* options, wefft_context** context) {
  return create(__func__, comm, options, context);
}

wefft_status wefft_context_create_mpi_fortran(MPI_Fint comm, const wefft_options* options, wefft_context** context) {
  return create(__func__, from_fortran(comm), options, context);
}
