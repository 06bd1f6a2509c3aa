#include "planner/problem/links.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "planner/base/fail.hpp"
#include "planner/problem/names.hpp"

namespace wefft {
namespace {

struct Mix {
  Transport link;
  Transport with_peers;
};
constexpr std::array<Mix, 3> kMixes{{{Transport::nccl, Transport::peer_and_nccl},
                                     {Transport::mpi, Transport::peer_and_mpi},
                                     {Transport::copy, Transport::peer_and_copy}}};

const Mix& mix_of(const Machine& machine, Transport transport) {
  if (transport == Transport::automatic || transport == Transport::peer) transport = best_link(machine);
  return *std::ranges::find_if(kMixes,
                               [&](const Mix& mix) { return mix.link == transport || mix.with_peers == transport; });
}

void require_link(const Machine& machine, Transport link) {
  constexpr std::array kSetting{"in one process", "separate processes on GPUs", "separate processes on the CPU"};
  const bool suits = link == Transport::nccl ? machine.driven_as == Ranks::gpu_processes
                                             : (link == Transport::copy) == machine.shares_graph();
  if (!suits) {
    fail<Unsupported>("the {} transport cannot join ranks that are {}; use {} or auto", name_of(link),
                      kSetting[static_cast<int>(machine.driven_as)], name_of(best_link(machine)));
  }
  if (link == Transport::nccl && !machine.why_no_nccl.empty()) {
    fail<Unsupported>("the nccl transport cannot be used: {}. Use mpi or auto", machine.why_no_nccl);
  }
}

}  // namespace

Transport best_link(const Machine& machine) {
  if (machine.shares_graph()) return Transport::copy;
  const bool has_nccl = machine.driven_as == Ranks::gpu_processes && machine.why_no_nccl.empty();
  return has_nccl && !machine.prefers_mpi ? Transport::nccl : Transport::mpi;
}

Partners::Partners(const Distribution& from, const Distribution& to) {
  if (!share_grid(from, to)) {
    moved_ = {{from.ranks(), 1}};
    return;
  }
  for (int dim = 0; dim < count(from); ++dim) {
    if (from[dim].parts > 1 && from[dim] != to[dim]) moved_.push_back(from[dim]);
  }
}

int Partners::size() const {
  int ranks = 1;
  for (const GridSide& side : moved_) ranks *= side.parts;
  return ranks;
}

int Partners::leader(int rank) const {
  int lowest = rank;
  for (const GridSide& side : moved_) lowest -= side.block_of_rank(rank) * side.rank_stride;
  return lowest;
}

Pairs pairs_between(const Distribution& from, const Distribution& to, const Groups& peers) {
  const Partners partners(from, to);
  const int ranks = from.ranks();
  Pairs pairs;
  for (int rank = peers.first_outsider(ranks); rank < ranks && !pairs.apart; ++rank) {
    if (!peers.joins(rank, partners.leader(rank))) pairs.apart = {partners.leader(rank), rank};
  }
  std::set<std::pair<int, int>> seen;
  for (int rank = 0; rank < ranks && !pairs.has_peers; ++rank) {
    const int first = peers.leader(rank);
    const int leader = partners.leader(rank);
    pairs.has_peers = first != rank && (partners.leader(first) == leader || !seen.insert({first, leader}).second);
  }
  return pairs;
}

Links links_of(const Machine& machine, Transport transport) {
  name_of(transport);
  const Transport link = mix_of(machine, transport).link;
  require_link(machine, link);
  return {transport == link ? Groups::of_size(1) : machine.peers, link, machine.peer_loads};
}

Transport settle_transport(const Machine& machine, const Pairs& pairs, Transport asked) {
  if (asked != Transport::automatic && asked != Transport::peer) return asked;
  if (!pairs.apart) return Transport::peer;
  const Mix& mix = mix_of(machine, asked);
  if (const auto [first, second] = *pairs.apart; asked == Transport::peer) {
    fail<Unsupported>("the peer transport cannot join ranks {} and {}: {}. Use {} or auto", first, second,
                      why_not_peers(machine, first, second), name_of(mix.with_peers));
  }
  return pairs.has_peers ? mix.with_peers : mix.link;
}

}  // namespace wefft
