#include <array>

#include "runtime/c/handles.hpp"
#include "runtime/c/keys.hpp"

namespace wefft::c {
namespace {

using enum Use;
using Seconds = std::chrono::duration<double>;

template <class Enum>
struct Word {
  std::string_view name;
  Enum value;
};

constexpr Word<Device> kDevices[] = {{"auto", Device::automatic}, {"gpu", Device::gpu}, {"cpu", Device::cpu}};
constexpr Word<Effort> kEfforts[] = {{"estimate", Effort::estimate}, {"saved", Effort::saved}, {"tune", Effort::tune}};
constexpr Word<Boundary> kBoundaries[] = {{"periodic", Boundary::periodic},
                                          {"neumann", Boundary::neumann},
                                          {"dirichlet", Boundary::dirichlet},
                                          {"free", Boundary::free}};

std::vector<Boundary> boundaries_of(std::string_view text) {
  std::vector<Boundary> boundaries;
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = text.find(',', start);
    boundaries.push_back(named(kBoundaries, text.substr(start, end - start), "boundary").value);
  }
  return boundaries;
}

struct OptionKey {
  std::string_view name;
  std::vector<Use> uses;
  void (*set)(wefft_options& options, const Given& value);
};

const std::vector<OptionKey>& option_keys() {
  using O = wefft_options&;
  using V = const Given&;
  static const std::vector<OptionKey> keys{
      {"device", {mpi_context}, [](O o, V v) { o.device = named(kDevices, v.text(), "device").value; }},
      {"machine",
       {local_context, mpi_context, compiling},
       [](O o, V v) { o.context.machine = o.compile.machine = v.text(); }},
      {"timeout", {local_context, mpi_context}, [](O o, V v) { o.context.timeout = Seconds(v.real()); }},
      {"check_calls", {local_context, mpi_context}, [](O o, V v) { o.context.check_calls = v.flag(); }},
      {"engine",
       {plan, poisson, host_plan, compiling},
       [](O o, V v) { o.plan.engine = o.host.engine = o.compile.engine = v.word<Engine>(); }},
      {"transport",
       {plan, poisson, compiling},
       [](O o, V v) { o.plan.transport = o.compile.transport = v.word<Transport>(); }},
      {"choices", {plan, poisson, compiling}, [](O o, V v) { o.plan.choices = o.compile.choices = v.text(); }},
      {"workspace_limit",
       {plan, poisson, compiling},
       [](O o, V v) { o.plan.workspace_limit = o.compile.workspace_limit = v.integer<std::size_t>(); }},
      {"effort", {plan, poisson}, [](O o, V v) { o.plan.effort = named(kEfforts, v.text(), "effort").value; }},
      {"tuning_budget", {plan, poisson}, [](O o, V v) { o.plan.tuning_budget = Seconds(v.real()); }},
      {"ranks", {host_plan, compiling}, [](O o, V v) { o.host.ranks = o.compile.ranks = v.integer<int>(); }},
      {"architectures", {compiling}, [](O o, V v) { o.compile.architectures = v.integers<int>(); }},
      {"memory_limit", {host_plan}, [](O o, V v) { o.host.memory_limit = v.integer<std::size_t>(); }},
      {"domain.lengths", {poisson}, [](O o, V v) { o.domain.lengths = v.reals(); }},
      {"domain.boundaries", {poisson}, [](O o, V v) { o.domain.boundaries = boundaries_of(v.text()); }},
      {"domain.finite_differences", {poisson}, [](O o, V v) { o.domain.finite_differences = v.flag(); }},
  };
  return keys;
}

template <class... Value>
wefft_status set_option(const char* function, wefft_options* options, const char* key, Value... value) {
  return guarded(function, [&] {
    wefft_options& own = required(options, "options handle");
    const Given given = given_of(value...);
    const OptionKey& entry = set_key(option_keys(), own, key, given);
    own.given[entry.name] = entry.uses;
  });
}

void note(wefft_options& options, std::string_view name, bool is_set, std::vector<Use> uses) {
  options.given.erase(name);
  if (is_set) options.given[name] = std::move(uses);
}

}  // namespace

const wefft_options& options_for(Use use, const wefft_options* options) {
  static const wefft_options defaults;
  if (options == nullptr) return defaults;
  constexpr std::array kUses{
      "a context in one process", "a context of processes", "a plan on ranks", "a Poisson plan", "a host plan",
      "compiling a plan file",    "loading a plan file"};
  for (const auto& [name, uses] : options->given) {
    if (std::ranges::count(uses, use) > 0) continue;
    fail<BadRequest>("the option '{}' is for {}, and not for {}; give this call options of its own", name,
                     kUses[static_cast<int>(uses.front())], kUses[static_cast<int>(use)]);
  }
  return *options;
}

}  // namespace wefft::c

using namespace wefft::c;

wefft_status wefft_options_create(wefft_options** options) {
  return create(__func__, options, [] { return wefft_options(); });
}

void wefft_options_destroy(wefft_options* options) { delete options; }

wefft_status wefft_options_set_text(wefft_options* options, const char* key, const char* value) {
  return set_option(__func__, options, key, value);
}

wefft_status wefft_options_set_integer(wefft_options* options, const char* key, int64_t value) {
  return set_option(__func__, options, key, 1, &value);
}

wefft_status wefft_options_set_integers(wefft_options* options, const char* key, int count, const int64_t* values) {
  return set_option(__func__, options, key, count, values);
}

wefft_status wefft_options_set_real(wefft_options* options, const char* key, double value) {
  return set_option(__func__, options, key, 1, &value);
}

wefft_status wefft_options_set_reals(wefft_options* options, const char* key, int count, const double* values) {
  return set_option(__func__, options, key, count, values);
}

wefft_status wefft_options_set_workspace(wefft_options* options, const wefft_workspace* workspace) {
  return guarded(__func__, [&] {
    note(required(options, "options handle"), "workspace", workspace != nullptr, {plan, poisson, loading});
    options->plan.workspace.reset();
    if (workspace != nullptr) options->plan.workspace = workspace->workspace;
  });
}

wefft_status wefft_options_set_nccl(wefft_options* options, wefft_nccl nccl) {
  return guarded(__func__, [&] {
    note(required(options, "options handle"), "nccl", nccl != nullptr, {mpi_context});
    options->context.nccl = nccl;
  });
}

wefft_status wefft_options_set_log(wefft_options* options, wefft_log_function log, void* data) {
  return guarded(__func__, [&] {
    note(required(options, "options handle"), "log", log != nullptr, {local_context, mpi_context});
    options->context.log = nullptr;
    if (log != nullptr) options->context.log = [log, data](const std::string& message) { log(message.c_str(), data); };
  });
}

wefft_status wefft_options_set_progress(wefft_options* options, wefft_progress_function progress, void* data) {
  return guarded(__func__, [&] {
    note(required(options, "options handle"), "progress", progress != nullptr, {host_plan});
    options->host.progress = nullptr;
    if (progress == nullptr) return;
    options->host.progress = [progress, data](double share) {
      if (progress(share, data) != 0) throw Stopped();
    };
  });
}
