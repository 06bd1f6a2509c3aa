// The module itself: errors, contexts and workspaces.
#include "python/native/native.hpp"

namespace wefft::python {
namespace {

// The classes are Python's, so that they can have two bases.
void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* name, const Error& error) {
    // A message may quote a file's name, or a compiler's output.
    const std::string_view text = error.what();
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
    raise("LinkError", error);
  } catch (const DeviceError& error) {
    raise("DeviceError", error);
  } catch (const Error& error) {
    raise("InternalError", error);
  }
}

void define_contexts(nb::module_& module) {
  module.def("gpu_count", gpu_count, WithoutGil());
  module.def("select_gpu", select_gpu, WithoutGil());
  nb::class_<ContextOptions>(module, "ContextOptions")
      .def("__init__", [](ContextOptions* self, std::string machine, double timeout, bool check_calls, Address nccl) {
        new (self) ContextOptions{std::move(machine), std::chrono::duration<double>(timeout), check_calls,
                                  pointer_to<ncclComm>(nccl)};
      });
  nb::class_<Context>(module, "Context")
      .def_static("local", &Context::local, WithoutGil())
      .def_static("cpu", &Context::cpu, WithoutGil())
      .def_prop_ro("size", &Context::size)
      .def_prop_ro("first_rank", &Context::first_rank)
      .def_prop_ro("local_ranks", &Context::local_ranks)
      .def("gpu", &Context::gpu)
      .def("describe", &Context::describe)
      .def("machine", &Context::machine)
      .def("check", &Context::check)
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
  define_contexts(module);
  define_problems(module);
  define_plans(module);
  define_host_plans(module);
  define_dlpack(module);
  define_streams(module);
}
