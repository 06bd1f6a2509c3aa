// The module `wefft._mpi`. It is apart, so that only those who use MPI load it.
#include "python/native/native.hpp"

namespace wefft::python {
namespace {

std::string library_version() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.substr(0, text.find('\0'));
}

Context make_context(MPI_Fint comm, int device, const ContextOptions& options) {
  return Context::mpi(MPI_Comm_f2c(comm), static_cast<Device>(device), options);
}

}  // namespace
}  // namespace wefft::python

NB_MODULE(_mpi, module) {
  using namespace wefft::python;
  module.def("library_version", library_version);
  module.def("make_context", make_context, WithoutGil());
}
