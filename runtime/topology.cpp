#include "runtime/topology.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "codegen/files.hpp"
#include "codegen/kernel_cache.hpp"
#include "planner/fail.hpp"

namespace wefft {
namespace {

Groups groups_with_equal(Team& team, const std::string& name) {
  constexpr int kDigits = 15;
  std::map<std::int64_t, int> numbers;
  std::vector<int> labels;
  const std::string hash = digest(name);
  for (std::int64_t key : team.gather(std::stoll(hash.substr(hash.size() - kDigits), nullptr, 16))) {
    labels.push_back(numbers.try_emplace(key, count(numbers)).first->second);
  }
  return Groups::labelled(labels);
}

// The boot id tells apart hosts that were given one name.
std::string node_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data() + read_file("/proc/sys/kernel/random/boot_id");
}

// One kind of memory that processes may be able to share.
struct Sharing {
  std::function<SharedMemory(std::size_t)> allocate;
  std::function<Memory(const std::string&)> map;
  std::function<void(void*, const void*, std::size_t)> copy;
};

// Cuts each of `candidates` into groups whose ranks all read each other's memory. `obstacle` gets this rank's first.
Groups try_sharing(Team& team, const Groups& candidates, const Sharing& sharing, std::string& obstacle) {
  const auto attempt = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (const DeviceError& error) {
      if (obstacle.empty()) obstacle = fmt::format("on rank {}, {}", team.rank(), error.what());
    }
  };
  const auto token_of = [](int rank) { return 0x5eed0000 + rank; };
  const std::vector<int> members = candidates.members(team.rank(), team.size());
  SharedMemory own{{}, std::string(kHandleBytes, '\0')};
  if (members.size() > 1) {
    attempt([&] {
      const int token = token_of(team.rank());
      own = sharing.allocate(sizeof token);
      sharing.copy(own.memory.get(), &token, sizeof token);
    });
  }
  const std::vector<std::string> handles = team.share(members, own.handle);
  std::string reached(members.size(), 0);
  for (int index = 0; index < count(members); ++index) {
    if (members[index] == team.rank() || handles[index] == std::string(kHandleBytes, '\0')) continue;
    attempt([&] {
      int token = 0;
      sharing.copy(&token, sharing.map(handles[index]).get(), sizeof token);
      if (token != token_of(members[index])) {
        fail<DeviceError>("the memory of rank {} maps but reads wrong; check the IOMMU and PCIe ACS", members[index]);
      }
      reached[index] = 1;
    });
  }
  const std::vector<std::string> table = team.share(members, reached);
  const std::vector<int> labels = label_cliques(count(members), [&](int from, int to) { return table[from][to] != 0; });
  const auto own_index = std::find(members.begin(), members.end(), team.rank()) - members.begin();
  const std::vector<std::int64_t> leaders = team.gather(members[labels[own_index]]);
  return Groups::labelled({leaders.begin(), leaders.end()});
}

std::string why_no_nccl(Team& team, Backend& backend, const std::string& node) {
  const NcclReadiness own = backend.nccl_readiness();
  std::string obstacle = own.obstacle;
  const int first = groups_with_equal(team, node + own.device).leader(team.rank());
  if (obstacle.empty() && first != team.rank()) {
    obstacle =
        fmt::format("ranks {} and {} share a GPU, which NCCL refuses; call wefft::select_gpu to give each its own",
                    first, team.rank());
  }
  return team.first_text(obstacle);
}

}  // namespace

Machine find_machine(Team& team, Backend& backend, bool on_gpu, const MachineFile& file) {
  Gpu own_gpu;
  team.together([&] { own_gpu = on_gpu || !file.arch ? backend.gpu() : typical_gpu(*file.arch); });
  Machine found{team.size(), on_gpu ? Ranks::gpu_processes : Ranks::cpu_processes,
                map_limits(own_gpu, [&](auto /*limit*/, Index own) { return team.minimum(own); })};
  const std::string node = node_name();
  found.nodes = groups_with_equal(team, node);
  const Groups hosts = found.nodes;
  // What the file takes away is not even tried, which is a way around a driver that cannot be asked.
  const Machine allowed = overridden(found, file);

  std::string obstacle;
  const Sharing on_host{allocate_shared_on_host, map_shared_on_host,
                        [](void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }};
  const Groups neighbours = try_sharing(team, hosts.within(allowed.nodes, team.size()), on_host, obstacle);
  team.watchdog().share_verdict(team.share_memory(neighbours, Watchdog::kVerdictBytes));

  const Sharing on_device{[&](std::size_t bytes) { return backend.allocate_shared(bytes); },
                          [&](const std::string& handle) { return backend.map_shared(handle); },
                          [&](void* to, const void* from, std::size_t bytes) { backend.copy(0, to, from, bytes); }};
  found.peers = try_sharing(team, neighbours.within(allowed.peers, team.size()), on_device, obstacle);
  found.why_no_peers = team.first_text(obstacle);
  if (on_gpu) {
    std::string gpu_id;
    team.together([&] { gpu_id = backend.gpu_id(); });
    found.gpus = groups_with_equal(team, node + gpu_id);
    found.why_no_nccl = file.nccl == false ? "" : why_no_nccl(team, backend, node);
    found.gpu_aware_mpi = team.minimum(team.communicator().takes_gpu_pointers() ? 1 : 0) == 1;
  }
  return overridden(found, file);
}

}  // namespace wefft
