// Reads what an array exports through DLPack.
#include <nanobind/ndarray.h>

#include "python/native/native.hpp"

namespace wefft::python {
namespace {

/// It holds the array's memory while it lives.
struct Exported {
  nb::ndarray<nb::ro> array;
  bool is_writable = false;

  std::vector<std::int64_t> per_axis(const std::int64_t* numbers) const { return {numbers, numbers + array.ndim()}; }
};

std::optional<Exported> export_of(nb::handle object) {
  Exported exported;
  nb::ndarray<> writable;
  exported.is_writable = nb::try_cast(object, writable, false);
  if (exported.is_writable) exported.array = nb::ndarray<nb::ro>(writable);
  if (!exported.is_writable && !nb::try_cast(object, exported.array, false)) return {};
  return exported;
}

}  // namespace

void define_dlpack(nb::module_& module) {
  nb::class_<Exported>(module, "Exported")
      .def_ro("is_writable", &Exported::is_writable)
      .def_prop_ro("address", [](const Exported& self) { return std::bit_cast<Address>(self.array.data()); })
      .def_prop_ro("shape", [](const Exported& self) { return self.per_axis(self.array.shape_ptr()); })
      .def_prop_ro("strides", [](const Exported& self) { return self.per_axis(self.array.stride_ptr()); })
      .def_prop_ro("type_code", [](const Exported& self) { return static_cast<int>(self.array.dtype().code); })
      .def_prop_ro("element_bytes", [](const Exported& self) { return self.array.itemsize(); });
  module.def("export_of", export_of);
}

}  // namespace wefft::python
