#include "planner/problem/machine_json.hpp"

#include <array>
#include <cmath>

#include "planner/base/json_node.hpp"
#include "planner/base/json_text.hpp"
#include "planner/problem/links.hpp"
#include "planner/problem/problem_json.hpp"
#include "planner/problem/validate.hpp"

namespace wefft {
namespace {

constexpr int kFormatVersion = 1;

template <class Owner>
using Field = std::pair<std::string_view, double Owner::*>;
constexpr std::array<Field<Speeds>, 4> kLatencies{{{"launch_us", &Speeds::launch_us},
                                                   {"message_us", &Speeds::message_us},
                                                   {"node_latency_us", &Speeds::node_latency_us},
                                                   {"network_latency_us", &Speeds::network_latency_us}}};
constexpr std::array<Field<Efficiency>, 6> kEfficiencies{{{"memory", &Efficiency::memory},
                                                          {"peer", &Efficiency::peer},
                                                          {"nccl", &Efficiency::nccl},
                                                          {"mpi", &Efficiency::mpi},
                                                          {"network", &Efficiency::network},
                                                          {"staging", &Efficiency::staging}}};

double number_within(const JsonNode& node, double least, double most) {
  node.expect(node.json.is_number() && node.json.get<double>() >= least && node.json.get<double>() <= most,
              fmt::format("a number from {} to {}", least, most));
  return node.json.get<double>();
}

Index read_bandwidth(const JsonNode& node) { return std::llround(number_within(node, 1e-3, 1e6) * kGigabyte); }

double in_gigabytes(Index bytes) { return static_cast<double>(bytes) / kGigabyte; }

void read_efficiency(const JsonNode& node, Efficiency& efficiency) {
  std::vector<std::string_view> keys;
  keys.reserve(kEfficiencies.size());
  for (const auto& entry : kEfficiencies) keys.push_back(entry.first);
  for (const auto& [key, member] : node.members(keys)) {
    for (const auto& [name, field] : kEfficiencies) {
      if (key == name) efficiency.*field = number_within(member, 1e-3, 1);
    }
  }
}

class MachineReader {
 public:
  MachineFile read(const JsonNode& root) && {
    if (root.json.contains("version")) {
      const JsonNode version{root.json["version"], root.path + ".version"};
      version.expect(version.integer() == kFormatVersion, fmt::format("{}, in this release of wefft", kFormatVersion));
    }
    for (const auto& [key, member] : root.members({"version",
                                                   "ranks",
                                                   "arch",
                                                   "ranks_per_node",
                                                   "node_of_rank",
                                                   "ranks_per_peer_group",
                                                   "peer_group_of_rank",
                                                   "nccl",
                                                   "gpu_aware_mpi",
                                                   "peer_loads",
                                                   "ranks_per_gpu",
                                                   "gpu_of_rank",
                                                   "name",
                                                   "memory_gb_per_s",
                                                   "peer_gb_per_s",
                                                   "host_gb_per_s",
                                                   "network_gb_per_s",
                                                   "launch_us",
                                                   "message_us",
                                                   "node_latency_us",
                                                   "network_latency_us",
                                                   "efficiency"})) {
      read_speed(key, member);
      if (key == "ranks_per_gpu" || key == "gpu_of_rank") read_groups(member, key == "gpu_of_rank", file_.gpus);
      if (key == "name") {
        member.expect(member.json.is_string(), "text in quotes");
        file_.name = member.json.get<std::string>();
      }
      if (key == "ranks") set_ranks(member, member.integer());
      if (key == "ranks_per_node" || key == "node_of_rank") read_groups(member, key == "node_of_rank", file_.nodes);
      if (key == "ranks_per_peer_group" || key == "peer_group_of_rank") {
        read_groups(member, key == "peer_group_of_rank", file_.peers);
      }
      if (key == "nccl") file_.nccl = member.boolean();
      if (key == "gpu_aware_mpi") file_.gpu_aware_mpi = member.boolean();
      if (key == "peer_loads") file_.peer_loads = member.boolean();
      if (key == "arch") {
        member.expect(member.json.is_string(), R"(a name such as "sm_90")");
        file_.arch = parse_arch(member.json.get<std::string>(), member.path);
      }
    }
    return std::move(file_);
  }

 private:
  void read_speed(std::string_view key, const JsonNode& node) {
    if (key == "memory_gb_per_s") file_.memory_bytes_per_s = read_bandwidth(node);
    if (key == "peer_gb_per_s") file_.peer_bytes_per_s = read_bandwidth(node);
    if (key == "host_gb_per_s") file_.host_bytes_per_s = read_bandwidth(node);
    if (key == "network_gb_per_s") file_.speeds.network_bytes_per_s = read_bandwidth(node);
    if (key == "efficiency") read_efficiency(node, file_.speeds.efficiency);
    for (const auto& [name, field] : kLatencies) {
      if (key == name) file_.speeds.*field = number_within(node, 0, 1e6);
    }
  }

  void set_ranks(const JsonNode& node, int ranks) {
    validate_rank_count(ranks);
    if (file_.ranks.value_or(ranks) != ranks) {
      fail<BadRequest>("{} is for {} ranks, and another key for {}; make them agree", node.path, ranks, *file_.ranks);
    }
    file_.ranks = ranks;
  }

  void read_groups(const JsonNode& node, bool is_list, std::optional<Groups>& groups) {
    if (groups) fail<BadRequest>("{} gives the same groups a second time; keep the size or the list", node.path);
    if (is_list) {
      const std::vector<int> labels = node.integers();
      node.expect(!labels.empty(), "a list with a number for each rank");
      set_ranks(node, count(labels));
      groups = Groups::labelled(labels);
    } else {
      node.expect(node.integer() > 0, "at least 1");
      groups = Groups::of_size(node.integer());
    }
  }

  MachineFile file_;
};

void require_within(const Groups& asked, const Machine& machine) {
  for (int rank = 0; rank < machine.ranks; ++rank) {
    if (machine.peers.joins(rank, asked.leader(rank))) continue;
    fail<Unsupported>("the machine makes peers of ranks {} and {}, which cannot map each other's memory: {}",
                      asked.leader(rank), rank, why_not_peers(machine, asked.leader(rank), rank));
  }
}

void write_groups(nlohmann::ordered_json& json, const std::string& name, const Groups& groups, int ranks) {
  const int size = groups.first_outsider(ranks);
  std::vector<int> labels;
  int next_label = 0;
  bool regular = true;
  for (int rank = 0; rank < ranks; ++rank) {
    labels.push_back(groups.leader(rank) == rank ? next_label++ : labels[groups.leader(rank)]);
    regular = regular && labels.back() == rank / size;
  }
  if (regular) {
    json["ranks_per_" + name] = size;
  } else {
    json[name + "_of_rank"] = labels;
  }
}

}  // namespace

int parse_arch(std::string_view text, std::string_view what) {
  constexpr std::string_view kPrefix = "sm_";
  if (!text.starts_with(kPrefix)) fail<BadRequest>("{} is '{:.60}'; write it as in sm_80 or sm_90", what, text);
  return parse_number<int>(text.substr(kPrefix.size()), fmt::format("the number in {}", what));
}

MachineFile parse_machine(std::string_view text) {
  if (text.empty()) return {};
  const nlohmann::json json = parse_json(text, "machine");
  return MachineReader().read({json, "machine"});
}

Machine overridden(Machine found, const MachineFile& file) {
  if (file.ranks.value_or(found.ranks) != found.ranks) {
    fail<BadRequest>("the machine has {} ranks, and there are {}; give ranks_per_node alone to suit any number",
                     *file.ranks, found.ranks);
  }
  if (file.arch.value_or(found.gpu.arch) != found.gpu.arch) {
    fail<BadRequest>("the machine's arch is sm_{}, and the ranks have sm_{}; leave it out", *file.arch, found.gpu.arch);
  }
  if (file.nodes) found.nodes = *file.nodes;
  found.peers = found.peers.within(found.nodes, found.ranks);
  if (file.peers) {
    require_within(*file.peers, found);
    found.peers = *file.peers;
    found.why_no_peers = "the machine puts them in different peer groups";
  }
  if (file.nccl == true && !found.why_no_nccl.empty()) {
    fail<Unsupported>("the machine has NCCL, but {}", found.why_no_nccl);
  }
  if (file.nccl == false) found.why_no_nccl = "the machine says that it has none";
  found.gpu_aware_mpi = file.gpu_aware_mpi.value_or(found.gpu_aware_mpi);
  found.peer_loads = file.peer_loads.value_or(found.peer_loads);
  found.gpus = file.gpus.value_or(found.gpus);
  found.gpu.memory_bytes_per_s = file.memory_bytes_per_s.value_or(found.gpu.memory_bytes_per_s);
  found.gpu.peer_bytes_per_s = file.peer_bytes_per_s.value_or(found.gpu.peer_bytes_per_s);
  found.gpu.host_bytes_per_s = file.host_bytes_per_s.value_or(found.gpu.host_bytes_per_s);
  found.speeds = file.speeds;
  found.name = file.name;
  return found;
}

std::string to_json(const Machine& machine) {
  nlohmann::ordered_json json{
      {"version", kFormatVersion}, {"ranks", machine.ranks}, {"arch", fmt::format("sm_{}", machine.gpu.arch)}};
  write_groups(json, "node", machine.nodes, machine.ranks);
  write_groups(json, "peer_group", machine.peers, machine.ranks);
  if (machine.driven_as == Ranks::gpu_processes) json["nccl"] = best_link(machine) == Transport::nccl;
  if (!machine.shares_graph()) json["gpu_aware_mpi"] = machine.gpu_aware_mpi;
  if (!machine.peer_loads) json["peer_loads"] = false;
  return json.dump();
}

std::string to_machine_file(const Machine& machine) {
  nlohmann::ordered_json json{{"version", kFormatVersion}, {"name", machine.name}};
  json.update(nlohmann::ordered_json::parse(to_json(machine)));
  json.erase("ranks");
  write_groups(json, "gpu", machine.gpus, machine.ranks);
  if (json.value("ranks_per_gpu", 0) == 1) json.erase("ranks_per_gpu");
  json["memory_gb_per_s"] = in_gigabytes(machine.gpu.memory_bytes_per_s);
  json["peer_gb_per_s"] = in_gigabytes(machine.gpu.peer_bytes_per_s);
  json["host_gb_per_s"] = in_gigabytes(machine.gpu.host_bytes_per_s);
  json["network_gb_per_s"] = in_gigabytes(machine.speeds.network_bytes_per_s);
  for (const auto& [name, field] : kLatencies) json[std::string(name)] = machine.speeds.*field;
  for (const auto& [name, field] : kEfficiencies) {
    json["efficiency"][std::string(name)] = machine.speeds.efficiency.*field;
  }
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace wefft
