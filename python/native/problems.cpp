// Problems, and the layouts and ports of their plans. Enumerations cross as their numbers.
#include <nanobind/ndarray.h>

#include <cstring>

#include "python/native/native.hpp"

namespace wefft::python {
namespace {

using WaveVectors = nb::ndarray<const int, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;

// A sphere's lists come beside the text, which would take a hundred times as long for them.
Problem problem_of(const nb::bytes& json, const std::vector<WaveVectors>& lists) {
  Problem problem = problem_from_json({json.c_str(), json.size()});
  for (const WaveVectors& given : lists) {
    std::vector<WaveVector>& list = problem.sphere.value().wave_vectors.emplace_back(given.shape(0));
    if (!list.empty()) std::memcpy(list.data(), given.data(), given.nbytes());
  }
  return problem;
}

void define_layouts(nb::module_& module) {
  nb::class_<Layout>(module, "Layout")
      .def_prop_ro("global_shape", &Layout::global_shape)
      .def_prop_ro("lower", [](const Layout& layout) { return layout.box().lower; })
      .def_prop_ro("extent", [](const Layout& layout) { return layout.box().extent; })
      .def_prop_ro("batch", &Layout::batch)
      .def_prop_ro("strides", &Layout::strides)
      .def_prop_ro("batch_stride", &Layout::batch_stride)
      .def_prop_ro("ghosts", &Layout::ghosts)
      .def_prop_ro("upper_ghosts", &Layout::upper_ghosts)
      .def_prop_ro("is_complex", &Layout::is_complex)
      .def_prop_ro("is_bf16", [](const Layout& layout) { return layout.format() == Format::bf16; })
      .def_prop_ro("element_bytes", &Layout::element_bytes)
      .def_prop_ro("bytes", &Layout::bytes)
      .def("wavenumbers", &Layout::wavenumbers)
      .def("wave_vectors", [](const Layout& layout) {
        const std::vector<WaveVector> list = layout.wave_vectors();
        return nb::bytes(list.data(), list.size() * sizeof(WaveVector));
      });
}

}  // namespace

void define_problems(nb::module_& module) {
  nb::class_<Problem>(module, "Problem")
      .def_static("parse", problem_of)
      .def("json", problem_to_json)
      .def_ro("in_place", &Problem::in_place)
      .def_ro("overwrite_source", &Problem::overwrite_source)
      .def_ro("element_bytes", &Problem::element_bytes)
      .def_prop_ro("is_halo", [](const Problem& problem) { return problem.halo && problem.pipeline.empty(); })
      .def_prop_ro("is_pipeline", [](const Problem& problem) { return !problem.pipeline.empty(); });
  nb::class_<Port>(module, "Port")
      .def_ro("name", &Port::name)
      .def_prop_ro("role", [](const Port& port) { return static_cast<int>(port.role); })
      .def_prop_ro("type", [](const Port& port) { return static_cast<int>(port.type); })
      .def_ro("count", &Port::count)
      .def_ro("axis", &Port::axis)
      .def_ro("value", &Port::value)
      .def_ro("type_name", &Port::type_name)
      .def_ro("bytes", &Port::bytes)
      .def_ro("length", &Port::length);
  define_layouts(module);

  module.def("convolution", [](const Problem& problem, bool has_real_kernel) {
    return convolution(problem, has_real_kernel ? std::optional(PortType::real) : std::nullopt);
  });
  module.def("derivatives", derivatives);
}

}  // namespace wefft::python
