// What the parts of the module `wefft._core` share. It takes addresses, which the Python around it has checked.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/chrono.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "wefft/language_support.hpp"
#include "wefft/wefft.hpp"

namespace wefft::python {

namespace nb = nanobind;

using Address = std::uintptr_t;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class T = void>
T* pointer_to(Address address) {
  return std::bit_cast<T*>(address);
}

inline std::span<const std::byte> bytes_of(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

void define_mpi(nb::module_& module);
void define_problems(nb::module_& module);
void define_plans(nb::module_& module);
void define_files(nb::module_& module);
void define_host_plans(nb::module_& module);
void define_dlpack(nb::module_& module);
void define_streams(nb::module_& module);

}  // namespace wefft::python
