#include "cli/machine/diagnosis.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "build_config.hpp"
#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/base/fail.hpp"
#include "planner/planner.hpp"
#include "planner/problem/links.hpp"
#include "runtime/plan/state.hpp"
#include "runtime/team/launcher.hpp"

namespace wefft {
namespace {

struct Finding {
  /// The part's name, such as "GPU", "NVRTC" or "kernel cache".
  std::string part;
  bool works = false;
  /// A version or a path if the part works, and otherwise what is wrong and how to mend it.
  std::string detail;
};

std::string table_of(const std::vector<Finding>& findings) {
  std::size_t width = 0;
  for (const Finding& finding : findings) width = std::max(width, finding.part.size());
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("  {:{}}  {:7}  {}\n", finding.part, width, finding.works ? "ok" : "missing", finding.detail);
  }
  return text;
}

Finding attempt(const std::string& part, const std::function<std::string()>& describe) {
  try {
    return {part, true, describe()};
  } catch (const std::exception& error) {
    return {part, false, error.what()};
  }
}

// The compiler is called directly, since in the cache an old binary could hide that it is broken.
std::string try_compiler(const Compiler& compiler) {
  const Blueprint blueprint = make_blueprint({.shape = {4, 4}}, {.gpu = gpu_to_plan_for()});
  compiler.compile(generate_kernel(make_program(blueprint, Direction::forward, 0).steps.front()));
  return compiler.identity();
}

std::string try_cache() {
  const std::filesystem::path folder = KernelCache::default_folder();
  if (folder.empty()) fail<Unsupported>("there is no home folder, so every plan compiles anew; set WEFFT_CACHE_DIR");
  try {
    const ScratchFolder probe(folder);
  } catch (const std::system_error& error) {
    fail<Unsupported>("{}, so new kernels are not kept; set WEFFT_CACHE_DIR to a folder that can be written",
                      error.what());
  }
  return folder;
}

// Nodes and peer groups are numbered in the order of their lowest ranks.
std::string describe_nodes(const Machine& machine, const std::vector<std::string>& hostnames,
                           const std::vector<std::string>& devices) {
  std::map<int, std::vector<int>> nodes;
  std::map<int, int> peer_groups;
  for (int rank = 0; rank < machine.ranks; ++rank) {
    nodes[machine.nodes.leader(rank)].push_back(rank);
    peer_groups.try_emplace(machine.peers.leader(rank), count(peer_groups));
  }
  std::string text;
  int number = 0;
  for (const auto& [first, ranks] : nodes) {
    text += fmt::format("  node {}: {}\n", number++, hostnames[first]);
    for (int rank : ranks) {
      // A machine file can put ranks with different hostnames on one node.
      const std::string elsewhere = hostnames[rank] == hostnames[first] ? "" : " of " + hostnames[rank];
      text += fmt::format("    rank {}  peer group {}  {}{}\n", rank, peer_groups.at(machine.peers.leader(rank)),
                          devices[rank], elsewhere);
    }
    const auto apart = std::find_if(ranks.begin(), ranks.end(),
                                    [&, own = first](int rank) { return !machine.peers.joins(own, rank); });
    if (apart == ranks.end()) continue;
    text +=
        fmt::format("    ranks {} and {} are not peers: {}\n", first, *apart, why_not_peers(machine, first, *apart));
  }
  return text;
}

std::string describe_links(const Machine& machine) {
  if (machine.shares_graph()) return {};
  if (machine.driven_as == Ranks::cpu_processes) return "  NCCL and GPU-aware MPI do not apply to ranks on the CPU\n";
  const bool has_nccl = machine.why_no_nccl.empty();
  return table_of({{"NCCL", has_nccl, has_nccl ? "every rank can use it" : machine.why_no_nccl},
                   {"GPU-aware MPI", machine.gpu_aware_mpi,
                    machine.gpu_aware_mpi ? "MPI gets pointers into the GPUs"
                                          : "MPI messages are staged through pinned host memory"}});
}

}  // namespace

std::string describe_topology(const Context& context) {
  detail::ContextState& state = *detail::Access::state(context);
  std::vector<std::string> hostnames(state.gpus.size(), hostname());
  std::vector<std::string> devices;
  state.team.together([&] {
    for (int gpu : state.gpus) devices.push_back(gpu < 0 ? "CPU" : fmt::format("GPU {}, {}", gpu, identify_gpu(gpu)));
  });
  if (!state.machine.shares_graph()) {
    hostnames = state.team.gather_texts(hostnames.front());
    devices = state.team.gather_texts(devices.front());
  }
  return fmt::format("\n{}\n{}{}", context.describe(), describe_nodes(state.machine, hostnames, devices),
                     describe_links(state.machine));
}

Gpu gpu_to_plan_for() { return gpu_count() > 0 ? describe_gpu(current_gpu()) : Gpu{}; }

std::string describe_build(const std::string& mpi) {
  const auto try_gpu = [] {
    const Context context = Context::local({current_gpu()});
    return fmt::format("{} (sm_{}); {} visible", detail::Access::state(context)->backend->name(),
                       gpu_to_plan_for().arch, gpu_count());
  };
  const std::vector<Finding> findings{
      attempt("GPU", try_gpu),
      attempt("NVRTC", [] { return try_compiler(*make_nvrtc_compiler(gpu_to_plan_for().arch)); }),
      attempt("cuFFT", cufft_version),
      attempt("NCCL", nccl_version),
      attempt("CPU back end",
              [] { return try_compiler(*detail::Access::state(Context::cpu())->backend->compiler(0)); }),
      attempt("kernel cache", try_cache),
      {"MPI", WEFFT_HAVE_MPI == 1, mpi}};
  return fmt::format("wefft {}\n{}", build::kVersion, table_of(findings));
}

}  // namespace wefft
