// Plans for whole arrays in the host's memory, and pinned memory.
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>

#include <cstring>

#include "python/native/native.hpp"

namespace wefft::python {
namespace {

template <class Number>
Number number_in(std::span<const std::byte> bytes) {
  Number number{};
  std::memcpy(static_cast<void*>(&number), bytes.data(), sizeof(number));
  return number;
}

Binding binding_of(const Port& port, const std::variant<Address, nb::bytes>& value) {
  if (const auto* address = std::get_if<Address>(&value)) return {port.name, pointer_to(*address)};
  const std::span<const std::byte> bytes = bytes_of(std::get<nb::bytes>(value));
  switch (port.type) {
    case PortType::real: return {port.name, number_in<double>(bytes)};
    case PortType::complex: return {port.name, number_in<std::complex<double>>(bytes)};
    case PortType::integer: return {port.name, number_in<std::int64_t>(bytes)};
    default: return {port.name, bytes};
  }
}

void execute(HostPlan& plan, int direction, Address source, Address target,
             const std::vector<std::variant<Address, nb::bytes>>& values) {
  std::vector<Binding> bindings;
  for (const Port& port : plan.ports()) bindings.push_back(binding_of(port, values.at(bindings.size())));
  const nb::gil_scoped_release release;
  if (!plan.problem().pipeline.empty()) return plan.run(pointer_to(source), pointer_to(target), bindings);
  if (static_cast<Direction>(direction) == Direction::forward)
    return plan.forward(pointer_to(source), pointer_to(target));
  plan.backward(pointer_to(source), pointer_to(target));
}

nb::ndarray<nb::numpy, std::uint8_t, nb::ndim<1>> pinned_bytes(std::size_t count) {
  using Memory = std::shared_ptr<std::uint8_t>;
  auto memory = std::make_unique<Memory>();
  {
    const nb::gil_scoped_release release;
    PinnedAllocator<std::uint8_t> allocator;
    *memory = {allocator.allocate(count), [=](std::uint8_t* bytes) mutable { allocator.deallocate(bytes, count); }};
  }
  const nb::capsule owner(memory.get(), [](void* held) noexcept { delete static_cast<Memory*>(held); });
  return {memory.release()->get(), {count}, owner};
}

}  // namespace

void define_host_plans(nb::module_& module) {
  nb::class_<HostPlan>(module, "HostPlan")
      .def(
          "__init__",
          [](HostPlan* self, const Context& context, const Problem& problem, std::optional<std::size_t> memory_limit,
             std::optional<int> ranks, int engine, const std::function<void(double)>& progress) {
            new (self) HostPlan(context, problem, {memory_limit, ranks, static_cast<Engine>(engine), progress});
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(), WithoutGil())
      .def("execute", execute)
      .def("input_layout", &HostPlan::input_layout)
      .def("output_layout", &HostPlan::output_layout)
      .def("layout", &HostPlan::layout)
      .def("ports", &HostPlan::ports)
      .def("problem", &HostPlan::problem, nb::rv_policy::reference_internal)
      .def("use_scratch",
           [](HostPlan& plan, Address memory, std::size_t bytes) {
             plan.use_scratch({pointer_to<std::byte>(memory), bytes});
           })
      .def("scratch_bytes",
           [](const HostPlan& plan, int direction) { return plan.scratch_bytes(static_cast<Direction>(direction)); })
      .def("rounds", [](const HostPlan& plan, int direction) { return plan.rounds(static_cast<Direction>(direction)); })
      .def("describe",
           [](const HostPlan& plan, int direction) { return plan.describe(static_cast<Direction>(direction)); })
      .def_prop_ro("ranks", &HostPlan::ranks)
      .def_prop_ro("device_bytes", &HostPlan::device_bytes);
  module.def("pinned_bytes", pinned_bytes);
}

}  // namespace wefft::python
