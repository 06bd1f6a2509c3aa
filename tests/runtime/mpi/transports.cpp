#include "tests/runtime/mpi/transports.hpp"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <vector>

#include "planner/problem/choices_json.hpp"
#include "planner/problem/names.hpp"
#include "runtime/plan/state.hpp"

namespace wefft::test {

std::string even_nodes(int ranks) { return fmt::format(R"({{"ranks_per_node": {}}})", ranks > 2 ? 2 : 1); }

std::string uneven_nodes(int ranks) {
  if (ranks == 2) return even_nodes(ranks);
  constexpr int kPattern[] = {0, 1, 0, 0, 2, 1, 0, 1};
  std::vector<int> nodes(ranks);
  for (int rank = 0; rank < ranks; ++rank) nodes[rank] = kPattern[rank % std::size(kPattern)];
  return fmt::format(R"({{"node_of_rank": [{}]}})", fmt::join(nodes, ", "));
}

std::string with_staging(const std::string& machine) {
  return R"({"gpu_aware_mpi": false)" + (machine.empty() ? "}" : ", " + machine.substr(1));
}

Problem uneven_slabs(int ranks) { return {.shape = {3 * ranks + 1, 3 * ranks - 2, 6}, .decomposition = slab}; }

PlanOptions in_chunks(Transport transport, int chunks) {
  return {.transport = transport, .choices = fmt::format(R"({{"chunks": {}}})", chunks)};
}

const Program& program_of(const Plan& plan, Direction direction) {
  return detail::Access::state(plan)->half(direction).programs.front();
}

Traffic traffic_of(const Plan& plan) {
  Traffic traffic;
  for (Direction direction : {Direction::forward, Direction::backward}) {
    const Program& program = program_of(plan, direction);
    for (const Step& step : program.steps) {
      traffic.has_chunks |= step.chunks > 1;
      for (const Accesses& accesses : accesses_of(step)) {
        for (const Piece* piece : accesses.writes) traffic.stores_to_peers |= piece->rank != program.rank;
        for (const Piece* piece : accesses.reads) traffic.loads_from_peers |= piece->rank != program.rank;
      }
      if (const auto* exchange = std::get_if<ExchangeStep>(&step.work)) {
        bool& sends = exchange->transport == Transport::nccl ? traffic.sends_by_nccl : traffic.sends_by_mpi;
        for (const Message& message : exchange->sends) sends |= message.peer != program.rank;
      }
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, &traffic, sizeof traffic, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
  return traffic;
}

void expect_transport(const Plan& plan, Transport transport) {
  const std::string_view name = name_of(transport);
  SCOPED_TRACE(fmt::format("with the transport {}", name));
  EXPECT_EQ(name_of(parse_choices(plan.choices()).transport), name);
  const bool can_mix = program_of(plan, Direction::forward).ranks > 2;
  const Traffic traffic = traffic_of(plan);
  EXPECT_EQ(traffic.stores_to_peers || traffic.loads_from_peers,
            transport == Transport::peer || (name.starts_with("peer") && can_mix));
  EXPECT_EQ(traffic.sends_by_nccl, name.ends_with("nccl"));
  EXPECT_EQ(traffic.sends_by_mpi, name.ends_with("mpi"));
}

}  // namespace wefft::test
