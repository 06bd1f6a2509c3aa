// Reads a DLPack capsule without consuming it, so that the capsule holds the array's memory while it lives.
#include <nanobind/ndarray.h>

#include "python/native/native.hpp"

namespace wefft::python {
namespace {

/// DLPack's `DLManagedTensorVersioned`.
struct VersionedTensor {
  static constexpr std::uint64_t kReadOnly = 1;
  static constexpr std::uint64_t kCopied = 2;

  std::uint32_t major;
  std::uint32_t minor;
  void* manager;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  nb::dlpack::dltensor tensor;
};

struct Exported {
  Address address;
  std::vector<std::int64_t> shape;
  /// In elements. Empty for a dense array.
  std::vector<std::int64_t> strides;
  int type_code;
  int element_bits;
  bool is_read_only;
};

Exported exported_as(const nb::dlpack::dltensor& tensor, bool is_read_only) {
  return {std::bit_cast<Address>(tensor.data) + tensor.byte_offset,
          {tensor.shape, tensor.shape + tensor.ndim},
          {tensor.strides, tensor.strides + (tensor.strides != nullptr ? tensor.ndim : 0)},
          tensor.dtype.code,
          tensor.dtype.bits * tensor.dtype.lanes,
          is_read_only};
}

std::optional<Exported> read_capsule(nb::handle capsule) {
  const auto contents = [&](const char* name) {
    return PyCapsule_IsValid(capsule.ptr(), name) != 0 ? PyCapsule_GetPointer(capsule.ptr(), name) : nullptr;
  };
  if (const void* tensor = contents("dltensor"))
    return exported_as(*static_cast<const nb::dlpack::dltensor*>(tensor), false);
  const auto* versioned = static_cast<const VersionedTensor*>(contents("dltensor_versioned"));
  if (versioned == nullptr || versioned->major != 1) return {};
  // What is written into a copy never reaches the array.
  return exported_as(versioned->tensor,
                     (versioned->flags & (VersionedTensor::kReadOnly | VersionedTensor::kCopied)) != 0);
}

}  // namespace

void define_dlpack(nb::module_& module) {
  nb::class_<Exported>(module, "Exported")
      .def_ro("address", &Exported::address)
      .def_ro("shape", &Exported::shape)
      .def_ro("strides", &Exported::strides)
      .def_ro("type_code", &Exported::type_code)
      .def_ro("element_bits", &Exported::element_bits)
      .def_ro("is_read_only", &Exported::is_read_only);
  module.def("read_capsule", read_capsule, nb::arg().none());
}

}  // namespace wefft::python
