// Plans on ranks.
#include "python/native/native.hpp"

namespace wefft::python {
namespace {

/// The source, the target, the stream, and for each port an array's address or a parameter's bytes.
using Call = std::tuple<Address, Address, Address, std::vector<std::variant<Address, nb::bytes>>>;

// It points into `calls`, whose bytes Python aligns to 16.
std::vector<Arguments> arguments_of(const std::vector<Call>& calls) {
  std::vector<Arguments> all;
  for (const auto& [source, target, stream, ports] : calls) {
    Arguments& own =
        all.emplace_back(Arguments{pointer_to(source), pointer_to(target), pointer_to<CUstream_st>(stream)});
    for (const auto& port : ports) {
      const auto* bytes = std::get_if<nb::bytes>(&port);
      own.ports.push_back(bytes != nullptr ? bytes->data() : pointer_to(std::get<Address>(port)));
    }
  }
  return all;
}

template <void (Plan::*call)(Direction, std::span<const Arguments>)>
void launch(Plan& plan, int direction, const std::vector<Call>& calls) {
  const std::vector<Arguments> arguments = arguments_of(calls);
  const nb::gil_scoped_release release;
  (plan.*call)(static_cast<Direction>(direction), arguments);
}

void finish(Plan& plan, const std::vector<Address>& addresses) {
  std::vector<Stream> streams(addresses.size());
  std::ranges::transform(addresses, streams.begin(), pointer_to<CUstream_st>);
  plan.finish(streams);
}

void make_options(PlanOptions* self, int engine, int transport, const std::optional<Workspace>& workspace,
                  std::string choices, int effort, double budget, std::optional<std::size_t> workspace_limit) {
  new (self) PlanOptions{
      static_cast<Engine>(engine), static_cast<Transport>(transport),     workspace,      std::move(choices),
      static_cast<Effort>(effort), std::chrono::duration<double>(budget), workspace_limit};
}

void make_poisson(Poisson* self, const Context& context, const Problem& grid, const std::vector<double>& lengths,
                  const std::vector<int>& boundaries, bool finite_differences, const PlanOptions& options) {
  Domain domain{lengths, {}, finite_differences};
  for (int boundary : boundaries) domain.boundaries.push_back(static_cast<Boundary>(boundary));
  new (self) Poisson(context, grid, domain, options);
}

}  // namespace

void define_plans(nb::module_& module) {
  nb::class_<PlanOptions>(module, "PlanOptions")
      .def("__init__", make_options, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none());
  nb::class_<Plan>(module, "Plan")
      .def(nb::init<const Context&, const Problem&, const PlanOptions&>(), WithoutGil())
      .def_static("load",
                  [](const Context& context, const nb::bytes& contents, const PlanOptions& options) {
                    const std::span<const std::byte> bytes = bytes_of(contents);
                    const nb::gil_scoped_release release;
                    return Plan::load(context, bytes, options.workspace);
                  })
      .def_static(
          "load",
          [](const Context& context, const std::filesystem::path& file, const PlanOptions& options) {
            return Plan::load(context, file, options.workspace);
          },
          WithoutGil())
      .def_static("workspace_bytes_for", &Plan::workspace_bytes_for, WithoutGil())
      .def("execute", launch<&Plan::execute>)
      .def("start", launch<&Plan::start>)
      .def(
          "refuse_call",
          [](Plan& plan, int direction, bool is_start, const std::string& reason) {
            detail::refuse_call(plan, static_cast<Direction>(direction), is_start, reason);
          },
          WithoutGil())
      .def("finish", finish, WithoutGil())
      .def("input_layout", &Plan::input_layout)
      .def("output_layout", &Plan::output_layout)
      .def("layout", &Plan::layout)
      .def("ports", &Plan::ports)
      .def("problem", &Plan::problem, nb::rv_policy::reference_internal)
      .def("workspace", &Plan::workspace)
      .def("choices", &Plan::choices)
      .def("describe",
           [](const Plan& plan, int direction) { return plan.describe(static_cast<Direction>(direction)); });
  nb::class_<Poisson>(module, "Poisson")
      .def("__init__", make_poisson, WithoutGil())
      .def("plan", &Poisson::plan, nb::rv_policy::reference_internal)
      .def("execute", [](Poisson& poisson, const std::vector<Call>& calls) {
        const std::vector<Arguments> arguments = arguments_of(calls);
        const nb::gil_scoped_release release;
        poisson.execute(arguments);
      });
  module.def(
      "compile_plan",
      [](const std::filesystem::path& file, const Problem& problem, int ranks, const std::vector<int>& architectures,
         const std::string& machine, const PlanOptions& options) {
        compile_plan(file, problem,
                     {ranks, architectures, machine, options.engine, options.transport, options.choices,
                      options.workspace_limit});
      },
      WithoutGil());
}

}  // namespace wefft::python
