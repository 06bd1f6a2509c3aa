#include <cstdio>
#include <map>
#include <utility>
#include <vector>

#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

std::map<std::pair<Device, std::string>, Context> worlds;
std::vector<std::shared_ptr<void>> kept_objects;

// Ranks other than 0 print nothing but their failures.
class FailurePrinter : public testing::EmptyTestEventListener {
 public:
  explicit FailurePrinter(int rank) : rank_(rank) {}

 private:
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    const char* file = result.file_name() != nullptr ? result.file_name() : "exception";
    std::fprintf(stderr, "rank %d: %s:%d: %s\n", rank_, file, result.line_number(), result.message());
  }

  int rank_;
};

}  // namespace

void keep_until_after_finalize(std::shared_ptr<void> object) { kept_objects.push_back(std::move(object)); }

const Context& MpiTest::world(std::string_view machine) {
  const std::pair key{GetParam().device, std::string(machine)};
  if (!worlds.contains(key)) worlds.emplace(key, Context::mpi(MPI_COMM_WORLD, key.first, {.machine = key.second}));
  return worlds.at(key);
}

void MpiTest::expect_same_on_all_ranks(const std::string& text) {
  std::uint64_t first = std::hash<std::string>()(text);
  MPI_Bcast(&first, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  EXPECT_EQ(first, std::hash<std::string>()(text)) << "rank 0 has something other than: " << text;
}

int MpiTest::rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int MpiTest::ranks() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

}  // namespace wefft::test

int main(int argc, char** argv) {
  wefft::select_gpu();
  MPI_Init(&argc, &argv);
  wefft::test::initialize_tests(argc, argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  if (rank != 0) {
    delete tests.listeners().Release(tests.listeners().default_result_printer());
    tests.listeners().Append(new wefft::test::FailurePrinter(rank));
  }

  const int status = RUN_ALL_TESTS();
  if (rank == 0) wefft::test::say_if_all_were_skipped();
  MPI_Finalize();
  wefft::test::kept_objects.clear();
  wefft::test::worlds.clear();
  return status;
}
