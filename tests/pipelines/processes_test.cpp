// Pipelines between processes, on each transport.
#include "planner/problem/names.hpp"
#include "tests/pipelines/pipeline_trial.hpp"
#include "tests/pipelines/solver_trial.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/runtime/mpi/transports.hpp"

namespace wefft::test {
namespace {

class PipelineProcesses : public MpiTest {
 protected:
  static Problem with_sums(Problem problem, Space middle) {
    problem.batch = 2;
    const std::vector<Port> ports{
        {"p"}, {"f", Role::field}, {"s", Role::sum, PortType::complex}, {"r", Role::rank_sum}};
    return round_trip(problem, middle, {.inputs = 2, .ports = ports});
  }
};
WEFFT_TEST_ON(kEachDevice, PipelineProcesses);

TEST_P(PipelineProcesses, EachTransportCarriesFieldsAndSums) {
  const Problem problem = with_sums(uneven_slabs(ranks()), Space::spectral);
  for (const auto& [machine, transport] : each_transport()) {
    for (int chunks : {1, 3}) {
      SCOPED_TRACE(name_of(transport));
      if (transport == Transport::peer && chunks > 1) continue;
      expect_right_pipeline(world(machine), problem, in_chunks(transport, chunks));
    }
  }
}

TEST_P(PipelineProcesses, SlicesOfADealiasedProductCrossEachTransport) {
  const Problem problem = with_sums({.shape = {12, 8, 6}, .kind = r2c, .decomposition = slab, .pad = 1.5}, Space::real);
  Problem without_sums = round_trip(problem, Space::real, {.inputs = 3});
  for (const auto& [machine, transport] : each_transport()) {
    SCOPED_TRACE(name_of(transport));
    for (const Problem& one : {problem, without_sums})
      expect_right_pipeline(world(machine), one, {.transport = transport, .choices = R"({"slices": 5})"});
  }
}

TEST_P(PipelineProcesses, LaterStagesReadReductionsOnEachTransport) {
  const Problem problem = with_solver_stages({.shape = {12, 8, 6}, .kind = r2c, .decomposition = slab, .pad = 1.5}, 2);
  const Context alone = on_gpu() ? Context::local({world().gpu()}) : Context::cpu(1);
  for (const auto& [machine, transport] : each_transport()) {
    SCOPED_TRACE(name_of(transport));
    expect_right_solver(world(machine), alone, problem, {.transport = transport, .choices = R"({"slices": 3})"});
  }
}

TEST_P(PipelineProcesses, AMistakeInTheSourceIsAnErrorOnEveryRank) {
  Problem problem = with_sums(pencils(), Space::spectral);
  std::get<Operator>(problem.pipeline[1]).body += is_last_rank() ? "out[0] *= 2;" : "";
  EXPECT_TRUE(throws<BadRequest>([&] { Plan(world(), problem); }, {"pipeline"}));
  std::get<Operator>(problem.pipeline[1]).body = "out[0] *= viscosity;";
  EXPECT_TRUE(throws<BadRequest>([&] { Plan(world(), problem); }, {"viscosity"}));
  expect_right_pipeline(world(), with_sums(pencils(), Space::spectral));
}

}  // namespace
}  // namespace wefft::test
