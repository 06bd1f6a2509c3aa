// The module itself: errors, contexts and workspaces.
#include "python/native/native.hpp"

namespace wefft::python {
namespace {

// What a signal's handler has raised during a wait. Only the main thread, which runs the handlers, ever has one.
thread_local std::optional<nb::python_error> interruption;

// Returns -1 if it has set the exception, as Python's pending calls do.
int raise_interruption(void* /*payload*/) {
  if (!interruption) return 0;
  interruption->restore();
  interruption.reset();
  return -1;
}

// Other threads must not take the GIL, since Python ends a daemon thread that does so at exit.
std::function<bool()> signal_check() {
  const auto main = nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  return [main] {
    if (PyThread_get_thread_ident() != main || !nb::is_alive()) return false;
    const nb::gil_scoped_acquire gil;
    if (!interruption && PyErr_CheckSignals() != 0) {
      interruption.emplace();
      // In case the library goes on without the wait, and throws nothing.
      Py_AddPendingCall(raise_interruption, nullptr);
    }
    return interruption.has_value();
  };
}

// The classes are Python's, so that they can have two bases.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  if (raise_interruption(nullptr) != 0) return;
  const auto raise = [](const char* name, const Error& error, const std::string& more = "") {
    // A message may quote a file's name, or a compiler's output.
    const std::string text = error.what() + more;
    const nb::object message = nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
    PyErr_SetObject(nb::module_::import_("wefft._errors").attr(name).ptr(), message.ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const BadRequest& error) {
    raise("BadRequest", error);
  } catch (const Unsupported& error) {
    raise("Unsupported", error);
  } catch (const LinkError& error) {
    raise("LinkError", error, nb::cast<std::string>(nb::module_::import_("wefft._processes").attr("crash_note")()));
  } catch (const DeviceError& error) {
    raise("DeviceError", error);
  } catch (const Error& error) {
    raise("InternalError", error);
  }
}

// Python has checked that the function returns as many bytes as `all` has.
Context join_processes(int rank, int size, const nb::callable& all_gather, int device, const ContextOptions& options) {
  const auto gather = [&](std::span<const std::byte> own, std::span<std::byte> all) {
    const nb::gil_scoped_acquire gil;
    std::ranges::copy(bytes_of(nb::cast<nb::bytes>(all_gather(nb::bytes(own.data(), own.size())))), all.begin());
  };
  const nb::gil_scoped_release release;
  return Context::processes(rank, size, gather, static_cast<Device>(device), options);
}

void define_contexts(nb::module_& module) {
  module.def("gpu_count", gpu_count, WithoutGil());
  module.def("select_gpu", select_gpu, WithoutGil());
  nb::class_<ContextOptions>(module, "ContextOptions")
      .def("__init__", [](ContextOptions* self, std::string machine, double timeout, bool check_calls, Address nccl) {
        new (self) ContextOptions{.machine = std::move(machine),
                                  .timeout = std::chrono::duration<double>(timeout),
                                  .check_calls = check_calls,
                                  .nccl = pointer_to<ncclComm>(nccl),
                                  .interrupted = signal_check()};
      });
  nb::class_<Context>(module, "Context")
      .def_static("local", &Context::local, WithoutGil())
      .def_static("cpu", &Context::cpu, WithoutGil())
      .def_static("processes", join_processes)
      .def_prop_ro("size", &Context::size)
      .def_prop_ro("first_rank", &Context::first_rank)
      .def_prop_ro("local_ranks", &Context::local_ranks)
      .def("gpu", &Context::gpu)
      .def("describe", &Context::describe)
      .def("machine", &Context::machine)
      .def("check", &Context::check)
      .def("compile_sparingly", detail::compile_sparingly)
      .def("close", &Context::close, WithoutGil())
      .def("synchronize", &Context::synchronize, WithoutGil());
  module.def("share_refusal", detail::share_refusal, WithoutGil());
  nb::class_<Workspace>(module, "Workspace")
      .def(nb::init<const Context&, std::size_t>(), WithoutGil())
      .def_static("borrowing",
                  [](const Context& context, const std::vector<Address>& addresses, std::size_t bytes) {
                    std::vector<void*> memory(addresses.size());
                    std::ranges::transform(addresses, memory.begin(), pointer_to<void>);
                    return Workspace(context, memory, bytes);
                  })
      .def_prop_ro("bytes", &Workspace::bytes);
}

}  // namespace
}  // namespace wefft::python

NB_MODULE(_core, module) {
  using namespace wefft::python;
  // Daemon threads and interactive shells may hold plans until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = WEFFT_VERSION;
  module.def("prefer_libraries_in", wefft::detail::prefer_libraries_in);
  define_contexts(module);
  define_mpi(module);
  define_problems(module);
  define_plans(module);
  define_files(module);
  define_host_plans(module);
  define_dlpack(module);
  define_streams(module);
}
