// The streams of the caller's libraries, by their handles.
#include "python/native/native.hpp"

namespace wefft::python {
namespace {

struct StreamMark {
  std::function<bool()> is_over;
};

Stream stream_at(Address handle) { return pointer_to<CUstream_st>(handle); }

}  // namespace

void define_streams(nb::module_& module) {
  module.def("capture_of", [](int gpu, Address stream) { return detail::capture_of(gpu, stream_at(stream)); });
  module.def("order_streams", [](int gpu, Address waiting, Address signalling) {
    detail::order_streams(gpu, stream_at(waiting), stream_at(signalling));
  });
  module.def("idle_stream", [](int gpu) { return std::bit_cast<Address>(detail::idle_stream(gpu)); });
  nb::class_<StreamMark>(module, "StreamMark")
      .def("__init__", [](StreamMark* self, int gpu,
                          Address stream) { new (self) StreamMark{detail::mark_stream(gpu, stream_at(stream))}; })
      .def("is_over", [](const StreamMark& mark) { return mark.is_over(); });
}

}  // namespace wefft::python
