#include "planner/problem/machine_json.hpp"

#include <algorithm>
#include <cmath>

#include "planner/base/json_text.hpp"
#include "planner/problem/json_node.hpp"
#include "planner/problem/links.hpp"
#include "planner/problem/problem_json.hpp"
#include "planner/problem/validate.hpp"

namespace wefft {
namespace {

constexpr int kFormatVersion = 1;

constexpr std::pair<std::string_view, double Efficiency::*> kEfficiencies[] = {
    {"memory", &Efficiency::memory}, {"peer", &Efficiency::peer},       {"nccl", &Efficiency::nccl},
    {"mpi", &Efficiency::mpi},       {"network", &Efficiency::network}, {"staging", &Efficiency::staging}};

double number_within(const JsonNode& node, double least, double most) {
  node.expect(node.json.is_number() && node.json.get<double>() >= least && node.json.get<double>() <= most,
              fmt::format("a number from {} to {}", least, most));
  return node.json.get<double>();
}

Index read_bandwidth(const JsonNode& node) { return std::llround(number_within(node, 1e-3, 1e6) * kGigabyte); }

double read_latency(const JsonNode& node) { return number_within(node, 0, 1e6); }

std::string text_in(const JsonNode& node, std::string_view wanted) {
  node.expect(node.json.is_string(), wanted);
  return node.json.get<std::string>();
}

double in_gigabytes(Index bytes) { return static_cast<double>(bytes) / kGigabyte; }

void set_ranks(MachineFile& file, const JsonNode& node, int ranks) {
  validate_rank_count(ranks);
  if (file.ranks.value_or(ranks) != ranks) {
    fail<BadRequest>("{} is for {} ranks, and another key for {}; make them agree", node.path, ranks, *file.ranks);
  }
  file.ranks = ranks;
}

// Groups are given by their size, as in "ranks_per_node", or by a list, as in "node_of_rank".
template <auto kGroups>
void read_groups(const JsonNode& node, MachineFile& file) {
  if (file.*kGroups) fail<BadRequest>("{} gives the same groups a second time; keep the size or the list", node.path);
  if (node.path.ends_with("_of_rank")) {
    const std::vector<int> labels = node.integers();
    node.expect(!labels.empty(), "a list with a number for each rank");
    set_ranks(file, node, count(labels));
    file.*kGroups = Groups::labelled(labels);
  } else {
    node.expect(node.integer() > 0, "at least 1");
    file.*kGroups = Groups::of_size(node.integer());
  }
}

// Calls `read(entry, member)` for each member of `node`, with the entry that `keys` has for its name.
template <class Table, class Read>
void read_by_table(const JsonNode& node, const Table& keys, const Read& read) {
  std::vector<std::string_view> names;
  for (const auto& key : keys) names.push_back(key.first);
  for (const auto& member : node.members(names))
    read(keys[std::ranges::find(names, member.first) - names.begin()].second, member.second);
}

constexpr std::pair<std::string_view, void (*)(const JsonNode&, MachineFile&)> kMachineKeys[] = {
    {"version", [](const JsonNode&, MachineFile&) {}},
    {"ranks", [](auto& n, auto& f) { set_ranks(f, n, n.integer()); }},
    {"arch", [](auto& n, auto& f) { f.arch = parse_arch(text_in(n, R"(a name such as "sm_90")"), n.path); }},
    {"ranks_per_node", read_groups<&MachineFile::nodes>},
    {"node_of_rank", read_groups<&MachineFile::nodes>},
    {"ranks_per_peer_group", read_groups<&MachineFile::peers>},
    {"peer_group_of_rank", read_groups<&MachineFile::peers>},
    {"nccl", [](auto& n, auto& f) { f.nccl = n.boolean(); }},
    {"gpu_aware_mpi", [](auto& n, auto& f) { f.gpu_aware_mpi = n.boolean(); }},
    {"peer_loads", [](auto& n, auto& f) { f.peer_loads = n.boolean(); }},
    {"ranks_per_gpu", read_groups<&MachineFile::gpus>},
    {"gpu_of_rank", read_groups<&MachineFile::gpus>},
    {"name", [](auto& n, auto& f) { f.name = text_in(n, "text in quotes"); }},
    {"memory_gb_per_s", [](auto& n, auto& f) { f.memory_bytes_per_s = read_bandwidth(n); }},
    {"peer_gb_per_s", [](auto& n, auto& f) { f.peer_bytes_per_s = read_bandwidth(n); }},
    {"host_gb_per_s", [](auto& n, auto& f) { f.host_bytes_per_s = read_bandwidth(n); }},
    {"network_gb_per_s", [](auto& n, auto& f) { f.speeds.network_bytes_per_s = read_bandwidth(n); }},
    {"launch_us", [](auto& n, auto& f) { f.speeds.launch_us = read_latency(n); }},
    {"message_us", [](auto& n, auto& f) { f.speeds.message_us = read_latency(n); }},
    {"node_latency_us", [](auto& n, auto& f) { f.speeds.node_latency_us = read_latency(n); }},
    {"network_latency_us", [](auto& n, auto& f) { f.speeds.network_latency_us = read_latency(n); }},
    {"efficiency",
     [](auto& n, auto& f) {
       read_by_table(n, kEfficiencies, [&](auto field, const JsonNode& share) {
         f.speeds.efficiency.*field = number_within(share, 1e-3, 1);
       });
     }},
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
  // The version is checked first, since a later one may have other keys.
  if (json.contains("version")) {
    const JsonNode version{json["version"], "machine.version"};
    version.expect(version.integer() == kFormatVersion, fmt::format("{}, in this release of wefft", kFormatVersion));
  }
  MachineFile file;
  read_by_table({json, "machine"}, kMachineKeys, [&](auto read, const JsonNode& member) { read(member, file); });
  return file;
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

std::string topology_of(const Machine& machine) {
  const nlohmann::json whole = nlohmann::json::parse(to_json(machine));
  nlohmann::json topology;
  for (const char* key : {"ranks", "ranks_per_node", "node_of_rank", "ranks_per_peer_group", "peer_group_of_rank",
                          "nccl", "gpu_aware_mpi", "peer_loads"}) {
    if (whole.contains(key)) topology[key] = whole[key];
  }
  return topology.dump();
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
  json["launch_us"] = machine.speeds.launch_us;
  json["message_us"] = machine.speeds.message_us;
  json["node_latency_us"] = machine.speeds.node_latency_us;
  json["network_latency_us"] = machine.speeds.network_latency_us;
  for (const auto& [name, field] : kEfficiencies) {
    json["efficiency"][std::string(name)] = machine.speeds.efficiency.*field;
  }
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace wefft
