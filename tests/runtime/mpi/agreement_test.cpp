// Whatever goes wrong on one rank while planning, all get the same outcome, and the context stays usable.
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <functional>
#include <optional>
#include <string>

#include "codegen/files.hpp"
#include "tests/runtime/mpi/mpi_test.hpp"
#include "tests/support/process.hpp"

namespace wefft::test {
namespace {

// Leaves the process this much more address space than it has, until it goes out of scope.
class AddressSpaceLimit {
 public:
  explicit AddressSpaceLimit(rlim_t spare_bytes) {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &before_);
    const rlimit tight{pages * getpagesize() + spare_bytes, before_.rlim_max};
    setrlimit(RLIMIT_AS, &tight);
  }
  AddressSpaceLimit(const AddressSpaceLimit&) = delete;
  AddressSpaceLimit& operator=(const AddressSpaceLimit&) = delete;
  ~AddressSpaceLimit() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

class RanksDisagree : public MpiTest {
 protected:
  static void expect_same_on_all_ranks(const std::string& text) {
    std::uint64_t first = std::hash<std::string>()(text);
    MPI_Bcast(&first, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    EXPECT_EQ(first, std::hash<std::string>()(text)) << "rank 0 has something other than: " << text;
  }

  template <class Expected>
  static void expect_one_error(const Problem& problem, const PlanOptions& options, std::string_view phrase) {
    const testing::AssertionResult outcome =
        throws<Expected>([&] { return Plan(world(), problem, options); }, {phrase});
    EXPECT_TRUE(outcome);
    expect_same_on_all_ranks(outcome.message());
    expect_right(world(), pencils());
  }
};
WEFFT_TEST_ON(kEachDevice, RanksDisagree);

TEST_P(RanksDisagree, OnTheProblem) {
  const std::function<void(Problem&)> changes[] = {
      [](Problem& problem) { problem.shape.back() = 7; },
      [](Problem& problem) { problem.norm = Norm::ortho; },
      [](Problem& problem) { problem.in_place = true; },
      [](Problem& problem) { problem.whole_axis = 1; },
  };
  for (const auto& change : changes) {
    Problem problem = pencils();
    if (is_last_rank()) change(problem);
    expect_one_error<BadRequest>(problem, {}, "rank");
  }
}

TEST_P(RanksDisagree, OnTheOptions) {
  expect_one_error<BadRequest>(pencils(), {.engine = is_last_rank() ? Engine::cufft : Engine::automatic}, "rank");
}

TEST_P(RanksDisagree, OnWhetherTheRequestIsValid) {
  expect_one_error<BadRequest>(is_last_rank() ? Problem{.shape = {5, -7, 6}} : pencils(), {}, "");
  expect_one_error<BadRequest>(pencils(), {.choices = is_last_rank() ? "not JSON" : ""}, "");
}

TEST_P(RanksDisagree, OnWhatIsCached) {
  const Problem problem{.shape = {6, 4}, .precision = f32};
  const ScratchFolder empty(std::filesystem::temp_directory_path());
  const std::string warm_choices = Plan(world(), problem).choices();
  std::optional<ScopedVariable> cold_cache;
  if (rank() != 1) cold_cache.emplace("WEFFT_CACHE_DIR", empty.path());

  Plan plan(world(), problem);
  EXPECT_EQ(plan.choices(), warm_choices);
  expect_same_on_all_ranks(plan.choices());
  expect_right(world(), plan, problem);
}

TEST_P(RanksDisagree, OnWhetherThereIsMemory) {
  if (WEFFT_SANITIZE) GTEST_SKIP() << "the address sanitizer ends a process that runs out of memory";
  if (GetParam().device == Device::gpu) {
    // Ranks may share the card, so none can be starved alone.
    expect_one_error<DeviceError>({.shape = {64, 64}, .batch = 1 << 30}, {}, "bytes");
    return;
  }
  const Problem problem{.shape = {12, 12}, .batch = 1 << 18};
  EXPECT_GT(Plan(world(), problem).workspace().bytes(), 128U << 20);
  std::optional<AddressSpaceLimit> limit;
  if (is_last_rank()) limit.emplace(96 << 20);
  expect_one_error<DeviceError>(problem, {}, "bytes");
}

}  // namespace
}  // namespace wefft::test
