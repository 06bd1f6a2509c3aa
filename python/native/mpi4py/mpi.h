// Stands in for <mpi.h>, so that one build of runtime/mpi serves whichever MPI mpi4py has loaded.
//
// MPIs differ in their constants, in the layout of a status, and in whether a handle is an int or a pointer. mpi4py
// knows the first two. A word holds either kind of handle, since the low half of a word is passed and stored as an int.
#pragma once

#include <bit>
#include <cstdint>

namespace wefft::python::mpi {

static_assert(std::endian::native == std::endian::little);

// NOLINTBEGIN(readability-identifier-naming): these are MPI's names.
using Handle = std::uintptr_t;
using MPI_Comm = Handle;
using MPI_Request = Handle;

struct MPI_Status {
  int MPI_TAG;
};

constexpr int MPI_SUCCESS = 0;
constexpr MPI_Status* MPI_STATUS_IGNORE = nullptr;
inline int MPI_COMM_NULL_COPY_FN(MPI_Comm, int, void*, void*, void*, int* copies) {
  *copies = 0;
  return MPI_SUCCESS;
}

#define WEFFT_MPI_HANDLES(X) X(COMM_NULL) X(COMM_SELF) X(REQUEST_NULL) X(BYTE) X(INT64_T) X(MIN) X(ERRORS_RETURN)

#define WEFFT_MPI_INTEGERS(X) \
  X(ANY_SOURCE)               \
  X(ANY_TAG)                  \
  X(ERR_TRUNCATE) X(KEYVAL_INVALID) X(MAX_ERROR_STRING) X(THREAD_SINGLE) X(THREAD_SERIALIZED) X(THREAD_MULTIPLE)

#define WEFFT_MPI_FUNCTIONS(X)                                                                             \
  X(Initialized, int*)                                                                                     \
  X(Finalized, int*)                                                                                       \
  X(Query_thread, int*)                                                                                    \
  X(Is_thread_main, int*)                                                                                  \
  X(Error_class, int, int*)                                                                                \
  X(Error_string, int, char*, int*)                                                                        \
  X(Comm_rank, Handle, int*)                                                                               \
  X(Comm_size, Handle, int*)                                                                               \
  X(Comm_test_inter, Handle, int*)                                                                         \
  X(Comm_idup, Handle, Handle*, Handle*)                                                                   \
  X(Comm_free, Handle*)                                                                                    \
  X(Comm_set_errhandler, Handle, Handle)                                                                   \
  X(Comm_create_keyval, decltype(&MPI_COMM_NULL_COPY_FN), int (*)(Handle, int, void*, void*), int*, void*) \
  X(Comm_free_keyval, int*)                                                                                \
  X(Comm_set_attr, Handle, int, void*)                                                                     \
  X(Comm_delete_attr, Handle, int)                                                                         \
  X(Send_init, const void*, int, Handle, int, int, Handle, Handle*)                                        \
  X(Recv_init, void*, int, Handle, int, int, Handle, Handle*)                                              \
  X(Start, Handle*)                                                                                        \
  X(Cancel, Handle*)                                                                                       \
  X(Request_free, Handle*)                                                                                 \
  X(Ibcast, void*, int, Handle, int, Handle, Handle*)                                                      \
  X(Iallreduce, const void*, void*, int, Handle, Handle, Handle, Handle*)                                  \
  X(Iallgather, const void*, int, Handle, void*, int, Handle, Handle, Handle*)

// `bind` in mpi.cpp sets all of these, before the first context is made.
#define WEFFT_HANDLE(name) inline Handle MPI_##name;
#define WEFFT_INTEGER(name) inline int MPI_##name;
#define WEFFT_FUNCTION(name, ...) inline int (*MPI_##name)(__VA_ARGS__);
WEFFT_MPI_HANDLES(WEFFT_HANDLE)
WEFFT_MPI_INTEGERS(WEFFT_INTEGER)
WEFFT_MPI_FUNCTIONS(WEFFT_FUNCTION)
#undef WEFFT_HANDLE
#undef WEFFT_INTEGER
#undef WEFFT_FUNCTION
inline void* MPI_IN_PLACE;

// These two translate their status.
int MPI_Test(MPI_Request* request, int* is_done, MPI_Status* status);
int MPI_Iprobe(int source, int tag, MPI_Comm comm, int* is_found, MPI_Status* status);
// NOLINTEND(readability-identifier-naming)

}  // namespace wefft::python::mpi

using namespace wefft::python::mpi;  // NOLINT(google-global-names-in-headers)
