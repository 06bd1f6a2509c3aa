// What differs where the program is linked with its MPI, as all are but Python.
#include <dlfcn.h>

#include "gpu_support.hpp"

void* wefft::detail::find_in_mpi(const char* name) { return dlsym(RTLD_DEFAULT, name); }
