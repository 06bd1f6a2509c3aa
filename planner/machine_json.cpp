#include "planner/machine_json.hpp"

#include "planner/json_node.hpp"
#include "planner/json_text.hpp"
#include "planner/problem_json.hpp"
#include "planner/validate.hpp"

namespace wefft {
namespace {

constexpr int kFormatVersion = 1;

class MachineReader {
 public:
  MachineFile read(const JsonNode& root) && {
    if (root.json.contains("version")) {
      const JsonNode version{root.json["version"], root.path + ".version"};
      version.expect(version.integer() == kFormatVersion, fmt::format("{}, in this release of wefft", kFormatVersion));
    }
    for (const auto& [key, member] :
         root.members({"version", "ranks", "arch", "ranks_per_node", "node_of_rank", "ranks_per_peer_group",
                       "peer_group_of_rank", "nccl", "gpu_aware_mpi"})) {
      if (key == "ranks") set_ranks(member, member.integer());
      if (key == "ranks_per_node" || key == "node_of_rank") read_groups(member, key == "node_of_rank", file_.nodes);
      if (key == "ranks_per_peer_group" || key == "peer_group_of_rank") {
        read_groups(member, key == "peer_group_of_rank", file_.peers);
      }
      if (key == "nccl") file_.nccl = member.boolean();
      if (key == "gpu_aware_mpi") file_.gpu_aware_mpi = member.boolean();
      if (key == "arch") {
        member.expect(member.json.is_string(), R"(a name such as "sm_90")");
        file_.arch = parse_arch(member.json.get<std::string>(), member.path);
      }
    }
    return std::move(file_);
  }

 private:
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
  return found;
}

std::string to_json(const Machine& machine) {
  nlohmann::ordered_json json{
      {"version", kFormatVersion}, {"ranks", machine.ranks}, {"arch", fmt::format("sm_{}", machine.gpu.arch)}};
  write_groups(json, "node", machine.nodes, machine.ranks);
  write_groups(json, "peer_group", machine.peers, machine.ranks);
  if (machine.driven_as == Ranks::gpu_processes) json["nccl"] = machine.why_no_nccl.empty();
  if (!machine.shares_graph()) json["gpu_aware_mpi"] = machine.gpu_aware_mpi;
  return json.dump();
}

}  // namespace wefft
