// Whether an MPI takes pointers into GPUs. Each MPI says so in its own way.
#pragma once

#include <cstdlib>
#include <functional>
#include <string_view>

namespace wefft::detail {

/// Returns the address of one of the MPI's functions, or null.
void* find_in_mpi(const char* name);

/// `find` gives the address of one of the MPI's functions, or null.
inline bool mpi_takes_gpu_pointers(const std::function<void*(const char*)>& find) {
  // Cray's MPICH and MVAPICH are switched on by a variable.
  for (const char* variable : {"MPICH_GPU_SUPPORT_ENABLED", "MV2_USE_CUDA"}) {
    if (const char* value = std::getenv(variable)) return std::string_view(value) == "1";
  }
  // MPICH has both functions, but in its version 3.4 the second aborts.
  if (void* query = find("MPIX_GPU_query_support")) {
    constexpr int kCuda = 0;
    int is_supported = 0;
    return reinterpret_cast<int (*)(int, int*)>(query)(kCuda, &is_supported) == 0 && is_supported != 0;
  }
  void* query = find("MPIX_Query_cuda_support");
  return query != nullptr && reinterpret_cast<int (*)()>(query)() == 1;
}

}  // namespace wefft::detail
