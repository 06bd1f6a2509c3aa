// Making plans, and reading their properties.
#include "planner/problem/problem_json.hpp"
#include "runtime/c/handles.hpp"
#include "runtime/c/keys.hpp"

using namespace wefft;
using namespace wefft::c;

const Plan& wefft_plan::on_ranks() const {
  if (const auto* poisson = std::get_if<Poisson>(&held)) return poisson->plan();
  if (const auto* plan = std::get_if<Plan>(&held)) return *plan;
  fail<BadRequest>("this is a host plan, and only a plan on ranks has that");
}

const HostPlan& wefft_plan::on_host() const {
  if (const auto* plan = std::get_if<HostPlan>(&held)) return *plan;
  fail<BadRequest>("only a host plan has that; make one with wefft_plan_create_host");
}

namespace {

using PlanHandle = const wefft_plan&;

template <Direction direction>
Answer description_of(PlanHandle handle) {
  return handle.either([](const auto& plan) { return plan.describe(direction); });
}

Answer problem_of(PlanHandle handle) {
  return handle.either([](const auto& plan) { return to_json(plan.problem()); });
}

Answer port_names(PlanHandle handle) {
  std::string names;
  for (const Port& port : handle.either([](const auto& plan) { return plan.ports(); })) {
    names += (names.empty() ? "" : ",") + port.name;
  }
  return names;
}

constexpr Getter<wefft_plan> kPlanGetters[] = {
    {"problem", problem_of},
    {"ports", port_names},
    {"choices", [](PlanHandle h) { return Answer(h.on_ranks().choices()); }},
    {"forward.description", description_of<Direction::forward>},
    {"backward.description", description_of<Direction::backward>},
    {"ranks", [](PlanHandle h) { return number(h.on_host().ranks()); }},
    {"device_bytes", [](PlanHandle h) { return number(h.on_host().device_bytes()); }},
    {"forward.rounds", [](PlanHandle h) { return number(h.on_host().rounds(Direction::forward)); }},
    {"backward.rounds", [](PlanHandle h) { return number(h.on_host().rounds(Direction::backward)); }},
    {"forward.scratch_bytes", [](PlanHandle h) { return number(h.on_host().scratch_bytes(Direction::forward)); }},
    {"backward.scratch_bytes", [](PlanHandle h) { return number(h.on_host().scratch_bytes(Direction::backward)); }},
};

// `make` takes the context and the options, and returns a `Plan`, a `Poisson` or a `HostPlan`.
template <class Make>
wefft_status create_plan(const char* function, const wefft_context* context, Use use, const wefft_options* options,
                         wefft_plan** plan, const Make& make) {
  return create(function, plan, [&] {
    const Context& own = required(context, "context").context;
    return wefft_plan{make(own, options_for(use, options)), use == Use::host_plan ? 1 : own.local_ranks()};
  });
}

}  // namespace

wefft_status wefft_plan_create(const wefft_context* context, const wefft_problem* problem, const wefft_options* options,
                               wefft_plan** plan) {
  return create_plan(__func__, context, Use::plan, options, plan, [&](const Context& own, const wefft_options& given) {
    return Plan(own, problem_to_plan(problem), given.plan);
  });
}

wefft_status wefft_plan_create_host(const wefft_context* context, const wefft_problem* problem,
                                    const wefft_options* options, wefft_plan** plan) {
  const auto make = [&](const Context& own, const wefft_options& given) {
    return HostPlan(own, problem_to_plan(problem), given.host);
  };
  return create_plan(__func__, context, Use::host_plan, options, plan, make);
}

wefft_status wefft_plan_create_poisson(const wefft_context* context, const wefft_problem* grid,
                                       const wefft_options* options, wefft_plan** plan) {
  const auto make = [&](const Context& own, const wefft_options& given) {
    if (given.domain.lengths.empty()) fail<BadRequest>("the domain has no size; set the option 'domain.lengths'");
    return Poisson(own, problem_to_plan(grid), given.domain, given.plan);
  };
  return create_plan(__func__, context, Use::poisson, options, plan, make);
}

wefft_status wefft_plan_compile(const char* file, const wefft_problem* problem, const wefft_options* options) {
  return guarded(__func__, [&] {
    compile_plan(text_of(file, "file's name"), problem_to_plan(problem), options_for(Use::compiling, options).compile);
  });
}

wefft_status wefft_plan_load(const wefft_context* context, const char* file, const wefft_options* options,
                             wefft_plan** plan) {
  const auto make = [&](const Context& own, const wefft_options& given) {
    return Plan::load(own, std::filesystem::path(text_of(file, "file's name")), given.plan.workspace);
  };
  return create_plan(__func__, context, Use::loading, options, plan, make);
}

wefft_status wefft_plan_load_bytes(const wefft_context* context, const void* contents, size_t bytes,
                                   const wefft_options* options, wefft_plan** plan) {
  const auto make = [&](const Context& own, const wefft_options& given) {
    return Plan::load(own, bytes_of(contents, bytes, "pointer to the contents"), given.plan.workspace);
  };
  return create_plan(__func__, context, Use::loading, options, plan, make);
}

void wefft_plan_destroy(wefft_plan* plan) { delete plan; }

wefft_status wefft_plan_get_text(const wefft_plan* plan, const char* key, const char** value) {
  return get_key(__func__, kPlanGetters, plan, "plan", key, value);
}

wefft_status wefft_plan_get_integer(const wefft_plan* plan, const char* key, int64_t* value) {
  return get_key(__func__, kPlanGetters, plan, "plan", key, value);
}

wefft_status wefft_plan_use_scratch(wefft_plan* plan, void* memory, size_t bytes) {
  return guarded(__func__, [&] {
    required(plan, "plan").on_host();
    std::get<HostPlan>(plan->held).use_scratch(bytes_of(memory, bytes, "scratch"));
  });
}
