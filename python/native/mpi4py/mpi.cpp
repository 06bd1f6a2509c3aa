// Contexts on mpi4py's communicators. The module is linked with no MPI, and calls the one that mpi4py has loaded.
#include "wefft/mpi.hpp"

#include <dlfcn.h>

#include <array>

#include "python/native/native.hpp"
#include "runtime/mpi/gpu_support.hpp"

namespace wefft::python {
namespace {

// MPIs have five to eight ints in a status.
struct alignas(std::max_align_t) NativeStatus {
  std::array<int, 32> words;
};

void* mpi4py_library = nullptr;
std::size_t tag_word = 0;
int (*native_test)(MPI_Request*, int*, NativeStatus*) = nullptr;
int (*native_probe)(int, int, MPI_Comm, int*, NativeStatus*) = nullptr;

template <class Function>
void bind_function(Function*& function, const std::string& name) {
  function = reinterpret_cast<Function*>(detail::find_in_mpi(name.c_str()));
  if (function == nullptr) throw Unsupported("mpi4py's MPI has no " + name + "; wefft needs a shared library of MPI 3");
}

std::size_t find_tag_word(const nb::handle& mpi4py) {
  constexpr int kMark = 12345;
  const nb::object status = mpi4py.attr("Status")();
  status.attr("tag") = kMark;
  const std::span words(pointer_to<int>(nb::cast<Address>(mpi4py.attr("_addressof")(status))),
                        nb::cast<std::size_t>(mpi4py.attr("_sizeof")(status)) / sizeof(int));
  const auto tag = std::ranges::find(words, kMark);
  if (tag == words.end() || words.size_bytes() > sizeof(NativeStatus)) {
    throw Unsupported("the MPI_Status of mpi4py's MPI has a layout that wefft does not know");
  }
  return tag - words.begin();
}

Handle handle_of(const nb::handle& mpi4py, const nb::handle& object) {
  return nb::cast<Handle>(mpi4py.attr("_handleof")(object));
}

void bind(const nb::handle& mpi4py) {
  mpi4py_library = dlopen(nb::cast<std::filesystem::path>(mpi4py.attr("__file__")).c_str(), RTLD_LAZY | RTLD_NOLOAD);
#define WEFFT_HANDLE(name) MPI_##name = handle_of(mpi4py, mpi4py.attr(#name));
#define WEFFT_INTEGER(name) MPI_##name = nb::cast<int>(mpi4py.attr(#name));
#define WEFFT_FUNCTION(name, ...) bind_function(MPI_##name, "MPI_" #name);
  WEFFT_MPI_HANDLES(WEFFT_HANDLE)
  WEFFT_MPI_INTEGERS(WEFFT_INTEGER)
  WEFFT_MPI_FUNCTIONS(WEFFT_FUNCTION)
  bind_function(native_test, "MPI_Test");
  bind_function(native_probe, "MPI_Iprobe");
  // It is an int in mpi4py 3, and only converts to one in mpi4py 4.
  MPI_IN_PLACE = pointer_to(static_cast<Address>(nb::cast<std::intptr_t>(mpi4py.attr("IN_PLACE").attr("__int__")())));
  tag_word = find_tag_word(mpi4py);
}

Context join_communicator(const nb::handle& comm, int device, const ContextOptions& options) {
  const MPI_Comm handle = handle_of(nb::module_::import_("mpi4py.MPI"), comm);
  const nb::gil_scoped_release release;
  return Context::mpi(handle, static_cast<Device>(device), options);
}

template <class Call>
int with_status(MPI_Status* status, Call call) {
  NativeStatus native{};
  const int code = call(&native);
  if (status != MPI_STATUS_IGNORE) status->MPI_TAG = native.words[tag_word];
  return code;
}

}  // namespace

int mpi::MPI_Test(MPI_Request* request, int* is_done, MPI_Status* status) {
  return with_status(status, [&](NativeStatus* native) { return native_test(request, is_done, native); });
}

int mpi::MPI_Iprobe(int source, int tag, MPI_Comm comm, int* is_found, MPI_Status* status) {
  return with_status(status, [&](NativeStatus* native) { return native_probe(source, tag, comm, is_found, native); });
}

void define_mpi(nb::module_& module) {
  module.def("bind_mpi", bind);
  module.def("join_communicator", join_communicator);
}

}  // namespace wefft::python

// In the order in which the loader looks for mpi4py's own calls, so that a preloaded profiler or MPI gets both.
void* wefft::detail::find_in_mpi(const char* name) {
  void* global = dlsym(RTLD_DEFAULT, name);
  return global != nullptr ? global : dlsym(python::mpi4py_library, name);
}
