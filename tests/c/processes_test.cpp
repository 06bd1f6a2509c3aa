// Contexts of processes, through the C interface.
#include "tests/c/fields.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/support/reference_dft.hpp"

namespace wefft::test {
namespace {

class CProcesses : public MpiTest {
 protected:
  CProcesses() { ok(wefft_options_set_text(options, "device", on_gpu() ? "gpu" : "cpu")); }

  void expect_right_transform(const CContext& context) {
    const CPlan plan(wefft_plan_create, context, problem, nullptr);
    const Field field = random_source(small_slabs(), Direction::forward, 1);
    CField u(context, plan, "input"), u_hat(context, plan, "output");
    u.write(field);
    void* source = nullptr;
    void* target = nullptr;
    ok(wefft_array_get_block(u, 0, &source));
    ok(wefft_array_get_block(u_hat, 0, &target));
    ok(wefft_plan_execute(plan, WEFFT_FORWARD, source, target, nullptr));
    EXPECT_TRUE(u_hat.holds(reference_dft(small_slabs(), Direction::forward, field)));
  }

  COptions options{wefft_options_create};
  CProblem problem{wefft_problem_parse, problem_to_json(small_slabs()).c_str()};
};
WEFFT_TEST_ON(kEachDevice, CProcesses);

TEST_P(CProcesses, TransformOnAFortranCommunicator) {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank(), &reversed);
  const CContext context(wefft_context_create_mpi_fortran, MPI_Comm_c2f(reversed), options);
  MPI_Comm_free(&reversed);
  EXPECT_EQ(get(wefft_context_get_integer, context, "first_rank"), ranks() - 1 - rank());
  EXPECT_EQ(get(wefft_context_get_integer, context, "on_gpu"), on_gpu());

  expect_right_transform(context);
}

TEST_P(CProcesses, StartFromAnAllGather) {
  const auto all_gather = [](const void* own, void* all, std::size_t bytes, void* comm) {
    const int size = static_cast<int>(bytes);
    return MPI_Allgather(own, size, MPI_BYTE, all, size, MPI_BYTE, *static_cast<MPI_Comm*>(comm));
  };
  MPI_Comm world = MPI_COMM_WORLD;
  const CContext context(wefft_context_create_processes, rank(), ranks(), +all_gather, &world, options);
  EXPECT_EQ(get(wefft_context_get_integer, context, "first_rank"), rank());
  expect_right_transform(context);
}

TEST_P(CProcesses, RefuseANullCommunicator) {
  wefft_context* context = nullptr;
  EXPECT_TRUE(refused(wefft_context_create_mpi(MPI_COMM_NULL, options, &context), "the communicator is null"));
  EXPECT_TRUE(refused(wefft_context_create_mpi_fortran(MPI_Comm_c2f(MPI_COMM_NULL), options, &context), "is null"));
}

TEST_P(CProcesses, AllLearnOfOnesMistake) {
  const CContext context(wefft_context_create_mpi, MPI_COMM_WORLD, options);
  if (is_last_rank()) ok(wefft_problem_set_integer(problem, "batch", 0));
  wefft_plan* plan = nullptr;
  EXPECT_TRUE(refused(wefft_plan_create(context, problem, nullptr, &plan), "batch"));
}

}  // namespace
}  // namespace wefft::test
