// MPI contexts for C. <wefft/wefft.h> includes this for programs that link wefft::mpi, or pkg-config's wefft-mpi.
#ifndef WEFFT_WEFFT_MPI_H
#define WEFFT_WEFFT_MPI_H

#include <mpi.h>

#include "wefft/wefft.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Makes one rank for each process of `comm`. It runs on its current GPU if there is one, unless the option "device"
/// says otherwise. All processes of `comm` must make this call.
WEFFT_API wefft_status wefft_context_create_mpi(MPI_Comm comm, const wefft_options* options, wefft_context** context);
/// Makes one rank for each process of a Fortran communicator, as `wefft_context_create_mpi` does.
WEFFT_API wefft_status wefft_context_create_mpi_fortran(MPI_Fint comm, const wefft_options* options,
                                                        wefft_context** context);

#ifdef __cplusplus
}
#endif

#endif  // WEFFT_WEFFT_MPI_H
